import { join } from 'node:path';
import type { Result } from '../results';
import type { Runner, Tree } from './runner';

const STATUSES = { ok: 'pass', FAILED: 'fail', ignored: 'skip' } as const;

/** Cargo names only the root file of each binary. Of the files that define the function, this is the likeliest. */
function fileOf(name: string, target: string, crate: string, definitions: Map<string, string[]>): string {
  const modules = name.split('::');
  const candidates = definitions.get(modules.pop() ?? '') ?? [];
  const score = (path: string): number => {
    const steps = path.replaceAll('-', '_').split(/\/|\.rs$/);
    const inFolder = path.split('/').includes(target.split('/')[0] ?? '');
    const inModules = modules.filter((module) => module !== 'tests' && steps.includes(module)).length;
    return 8 * Number(inFolder) + 4 * Number(steps.includes(crate)) + 2 * inModules + Number(path.endsWith(target));
  };
  return candidates.toSorted((a, b) => score(b) - score(a) || a.localeCompare(b))[0] ?? target;
}

/** nextest's line for a test: its ending, its time, its binary and its name. What a failing test printed follows. */
const NEXTEST_LINE =
  /^ *(?:TRY \d+ )?([A-Z][A-Z +/\d-]*?) \[ *([\d.]*)s?\] (?:\([^)]*\) )? *([\w-]+)(?:::(\S+))? +(\S+)$/gm;

function parseNextest(report: string, definitions: Map<string, string[]>): Result[] {
  const [text = ''] = report.split(/^ +Summary \[/m);
  const lines = [...text.matchAll(NEXTEST_LINE)].filter(
    ([, word]) => !/^(START|RETRY|DELAY|SLOW|SETUP)/.test(word ?? ''),
  );
  // Of a test that is tried again, the last try counts.
  const results = lines.map(
    ({ 0: line, 1: word = '', 2: time, 3: crate = '', 4: binary, 5: name = '', index }, at): [string, Result] => {
      const target = !binary ? 'src/lib.rs' : binary.includes('/') ? 'src/main.rs' : `tests/${binary}.rs`;
      const status = word === 'SKIP' ? 'skip' : /^(PASS|LEAK|TIMEOUT-PASS|TMPASS)$/.test(word) ? 'pass' : 'fail';
      const file = fileOf(name, target, crate.replaceAll('-', '_'), definitions);
      const output = text.slice(index + line.length, lines[at + 1]?.index);
      return [`${crate} ${binary} ${name}`, { file, name, status, output, ...(time && { seconds: Number(time) }) }];
    },
  );
  return [...new Map(results).values()];
}

function parse(report: string, tree: Tree): Result[] {
  const definitions = new Map<string, string[]>();
  for (const path of tree.files.filter((each) => each.endsWith('.rs'))) {
    for (const [, name = ''] of tree.read(path).matchAll(/\bfn (\w+)\(\)/g)) {
      definitions.set(name, [...(definitions.get(name) ?? []), path]);
    }
  }
  if (/^ +Starting \d+ tests? across/m.test(report)) return parseNextest(report, definitions);
  return report.split(/^ +(?=Running |Doc-tests )/m).flatMap((section) => {
    const [, target = '', crate = ''] = /^Running (?:unittests )?(\S+) \(.*?(\w+)-\w+(?:\.exe)?\)/.exec(section) ?? [];
    const failures = section.matchAll(/^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:)/gms);
    const outputs = new Map([...failures].map(([, title, output]) => [title, output]));
    const lines = [...section.matchAll(/^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)/gm)];
    const ended = new Set(lines.map(([, title]) => title));
    const slow = [...section.matchAll(/^test (.+) has been running for over/gm)].filter(([, at]) => !ended.has(at));
    return [...lines, ...slow].map(([, title = '', word]): Result => {
      const status = word === 'ok' || word === 'ignored' ? STATUSES[word] : STATUSES.FAILED;
      // A test that starts and never ends has crashed, or hangs.
      const ending = status === 'fail' && word !== 'FAILED' ? ({ status, isUnfinished: true } as const) : { status };
      const output = outputs.get(title);
      const [, file, item, line] = /^(.+?) - (.*?) ?\(line (\d+)\)$/.exec(title) ?? [];
      if (file) return { file, name: `${item} (doc test)`.trim(), line: Number(line), ...ending, output };
      return { file: fileOf(title, target.replaceAll('\\', '/'), crate, definitions), name: title, ...ending, output };
    });
  });
}

export const cargo: Runner = {
  env: ({ kept, only }) => {
    const names = only?.tests?.filter(({ file }) => file.endsWith('.rs')).map(({ name }) => name) ?? [];
    return {
      // The user's own build folder must never hold a build of the old code.
      CARGO_TARGET_DIR: join(kept, 'target'),
      // A doc test has no name to select it by.
      TICKMARK_CARGO_TESTS: names.some((name) => name.includes(' ')) ? '' : names.join(' '),
    };
  },
  report: { extension: '.cargo', parse },
};
