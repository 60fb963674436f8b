import assert from 'node:assert/strict';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { RANKS } from '../../../src/proof/strength/mutations';
import { probesFor } from '../../../src/proof/strength/probes';
import { targetsOf } from '../../../src/proof/strength/targets';

const contentOf = (text) => text && { bytes: Buffer.from(text), mode: '100644' };
const NO_TREE = { files: [], read: () => '' };
const targetOf = async (path, after, before) =>
  (await targetsOf([{ path, before: contentOf(before), after: contentOf(after) }], NO_TREE))[0];

describe('the wrong versions of changed code', () => {
  const inFunction = {
    js: (body) => `function f(a, b) {\n${body}\n}`,
    py: (body) => `def f(a, b):\n  ${body}\n`,
    go: (body) => `package p\nfunc f() {\n${body}\n}`,
  };
  for (const [language, body, expected] of [
    ['js', 'if (a >= 50 && b) g();', ['>= to >', '&& to ||', 'condition negated', '50 to 51', 'g() dropped']],
    ['js', 'if (a > b) a = b;', ['condition negated', 'a = b dropped']],
    ['js', 'const c = a < b ? a : b;', ['condition negated']],
    ['js', 'if (a > 1) console.log(a + 1);', []],
    ['js', "throw new Error('at ' + (a - 1));", ["throw new Error('at ' + (a - 1)) dropped"]],
    ['js', 'setTimeout(a, 100);', []],
    ['js', 'if (a > 1) fs.rmSync(b);', []],
    ['js', 'return a === true;', ['=== to !==', 'true to false', 'result to undefined']],
    ['py', 'return a not in b or a is None', ['or to and', 'not in to in', 'is to is not', 'result to None']],
    ['py', 'logger.info("%d", a + 1)', []],
    ['py', 'b = sys.version_info >= (3, 14)', []],
    ['py', 'a.count += 1  # pragma: no cover', []],
    ['go', 'if err != nil {\nreturn 0, err\n}', ['!= to ==', 'condition negated']],
    ['go', 'b := make([]int, 0, 16)', []],
  ]) {
    it(`are ${expected.length} for ${JSON.stringify(body)}`, async () => {
      const { outline } = await targetOf(`a.${language}`, inFunction[language](body));
      const reported = outline.mutations.filter(({ rank }) => rank !== RANKS.text).sort((a, b) => a.rank - b.rank);
      assert.deepEqual(
        reported.map(({ change }) => change),
        expected,
      );
    });
  }
});

describe('the changed lines that count', () => {
  const BLOCK = 'one();\ntwo();\nthree();\n';
  for (const [title, path, after, expected, before] of [
    [
      'imports, types and comments',
      'a.ts',
      "import a from 'a';\ntype B = 1;\n// c\n\ninterface D {\n  e: 1;\n}\nf();\n",
      [8],
    ],
    [
      'signatures and braces',
      'a.js',
      'function f(\n  a = 1,\n) {\n  if (a) {\n    g();\n  } else {\n    h();\n  }\n}\n',
      [4, 5, 7],
    ],
    [
      'docstrings and hints',
      'a.py',
      '"""A."""\nimport os\nclass A:\n    b: int\n    def c(self):\n        """D."""\n        return 1\n',
      [7],
    ],
    ['a block that was only indented', 'a.js', `if (a) {\n${BLOCK.replace(/^(?=.)/gm, '  ')}}\n`, [1], BLOCK],
    ['a byte order mark and CRLF', 'a.js', '\ufeff// é\r\nf("中");\r\n\r\ng();\r\n', [2, 4]],
  ]) {
    it(`leave out ${title}`, async () => {
      assert.deepEqual([...(await targetOf(path, after, before)).outline.lines.keys()], expected);
    });
  }
});

describe('code with probes', () => {
  const { statement } = fc.letrec((tie) => {
    const [value, inner] = [tie('value'), tie('statement')];
    const form = (template, ...parts) =>
      fc.tuple(...parts).map((texts) => texts.reduce((text, part) => text.replace('#', part), template));
    return {
      value: fc.oneof(
        { depthSize: 'small' },
        fc.constantFrom('a', '1', '"é"', 'a++'),
        form('(# ? # : #)', value, value, value),
        form('a>2?#:#', value, value),
        form('(() => #)()', value),
        form('(() => {\n#\n})()', inner),
      ),
      statement: fc.oneof(
        { depthSize: 'small' },
        form('seen.push(#);', value),
        form('a = #\n', value),
        form('if (#) #', value, inner),
        form('if (#) # else #', value, inner, inner),
        form('{ #\n# }', inner, inner),
        form('for (let i = 0; i < 2; i++) #', inner),
        form('switch (#) { case 1: # default: # }', value, inner, inner),
        form('do # while (0);', inner),
      ),
    };
  });

  it('does what the plain code does, on the same lines', async () => {
    const outcomeOf = (source) =>
      runInNewContext(`let a = 1; const seen = [];\n${source}\n;JSON.stringify([a, seen])`, { __tickmark() {} });
    const property = fc.asyncProperty(statement, async (source) => {
      const probes = await probesFor([await targetOf('a.js', `${source}\nseen.push(a)`)], NO_TREE, 'node a.js');
      const probed = probes?.probed.get('a.js').bytes.toString();
      fc.pre(probed !== undefined);
      assert.equal(outcomeOf(probed), outcomeOf(`${source}\nseen.push(a)`));
      assert.equal(probed.split('\n').length, source.split('\n').length + 3);
    });
    await fc.assert(property, { seed: 28, numRuns: 150 });
  });
});
