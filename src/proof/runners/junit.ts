import { isTestPath } from '../paths';
import type { Result } from '../results';
import type { Tree } from './runner';

/** The file that holds a class such as `com.example.AddTest$Inner` or `tests.test_add.TestAdd`. */
function fileOf(className: string, tree: Tree): string | undefined {
  if (tree.files.includes(className)) return className;
  // Some runners put a group's title here, which is often the name of the module under test.
  const candidates = tree.files.filter(isTestPath);
  const steps = className.replace(/\$.*/, '').split('.');
  for (; steps.length > 0; steps.pop()) {
    const end = `/${steps.join('/')}`;
    const file = candidates.find((path) => `/${path}`.replace(/\.(?!class$|xml$|txt$)\w+$/, '').endsWith(end));
    if (file) return file;
  }
  return undefined;
}

export async function parseJunit(xml: string, tree: Tree): Promise<Result[]> {
  const { DomUtils, parseDocument } = await import('htmlparser2');
  const files = new Map<string, string | undefined>();
  return DomUtils.getElementsByTagName('testcase', parseDocument(xml, { xmlMode: true })).map((element): Result => {
    const { name = '', classname = '', file: written } = element.attribs;
    const children = (...tags: string[]) =>
      DomUtils.getElementsByTagName((tag) => tags.includes(tag), element.children);
    const problems = children('failure', 'error');
    const output = problems.map((each) => DomUtils.textContent(each).trim() || each.attribs.message).join('\n');
    if (!files.has(classname)) files.set(classname, fileOf(classname, tree));
    const file = written ?? files.get(classname) ?? classname;
    // These two are how pytest reports a file that it cannot import, and a crash of its own.
    if (problems[0]?.attribs.message === 'collection failure') return { file, name: '', status: 'fail', output };
    if (problems[0]?.attribs.message === 'internal error') return { file: '', name: '', status: 'fail', output };
    const status = problems.length > 0 ? 'fail' : children('skipped').length > 0 ? 'skip' : 'pass';
    const group = classname.split('.').at(-1);
    return { file, name: group && !file.includes(group) ? `${group} › ${name}` : name, status, output };
  });
}
