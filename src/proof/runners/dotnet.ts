import type { Result } from '../results';
import { elementsBelow, elementsIn, fileOfClass, textOf } from './junit';
import type { Runner, Tree } from './runner';

/** Reads Visual Studio's own format of results. `report` is its path from the root. */
export function parseTrx(xml: string, tree: Tree, report: string): Result[] {
  const classes = new Map(
    elementsIn(xml, 'UnitTest').map((test) => [
      test.attribs.id,
      elementsBelow(test, 'TestMethod')[0]?.attribs.className,
    ]),
  );
  const files = new Map<string, string>();
  return elementsIn(xml, 'UnitTestResult').map((element): Result => {
    const { testId, testName = '', outcome, duration } = element.attribs;
    const [className = ''] = (classes.get(testId) ?? '').split(',');
    const group = className.split('.').at(-1) ?? '';
    const [outer = ''] = group.split('+');
    const file = files.get(className) ?? fileOfClass(outer, /\.(cs|fs)$/, tree, report) ?? className;
    files.set(className, file);
    const name = testName.startsWith(`${className}.`) ? testName.slice(className.length + 1) : testName;
    return {
      file,
      name: file.includes(group) ? name : `${group} › ${name}`,
      status: outcome === 'Passed' ? 'pass' : outcome === 'NotExecuted' || outcome === 'Inconclusive' ? 'skip' : 'fail',
      output: elementsBelow(element, 'Message', 'StackTrace').map(textOf).join('\n'),
      seconds: duration?.split(':').reduce((sum, step) => sum * 60 + Number(step), 0),
    };
  });
}

/** MSBuild takes each variable as a property, unless the command or the project sets that itself. */
export const dotnet: Runner = {
  env: () => ({
    VSTestLogger: 'trx',
    // These would outlive the run, and keep its files open.
    MSBUILDDISABLENODEREUSE: '1',
    UseSharedCompilation: 'false',
  }),
};
