import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { partsOf } from '../../../src/policy/commands/syntax';
import { scratchFolder } from '../../support/scratch';
import { check, judgeCommand, MODES, outside } from './support';

describe('allowed prefixes', () => {
  const commands = { allow: ['npm test', 'ls', 'wc', 'cat', 'git commit', 'FOO=1 make', 'cargo *', ''] };
  check(
    { commands },
    {
      allow: [
        'npm test',
        'npm  "test" -- --grep "$name"',
        'CI=1 npm test 2>&1 | tail -20',
        'cd src && timeout 60 npm test',
        'ls 2>&1 | wc -l',
        'ls ..',
        'FOO=1 make all',
        'cargo build',
        'git commit -m "$(cat <<\'EOF\'\nFix `it`\n\nBecause.\nEOF\n)"',
      ],
      ask: [
        'npm test && touch z',
        'npm test $(touch z)',
        'npm test > z',
        'npm test | sh',
        'npm testing',
        'npm $script',
        'npm',
        './npm test',
        'sudo npm test',
        'NODE_OPTIONS=--require=./x npm test',
        'cd .. && npm test',
        'make',
        'cat .env',
      ],
    },
  );
  check({ commands, readOnly: true }, { deny: ['npm test'], allow: ['ls'] });
  check({ commands, trusted: false }, { deny: ['npm test', 'ls'] });

  it('still need a checkpoint', async () => {
    assert.deepEqual(await judgeCommand('npm test', { commands }), { decision: 'allow', readOnly: false });
  });
});

describe('denied prefixes, under auto and also allowed', () => {
  const deny = ['git push', 'rm -rf', 'curl', 'whoami'];
  check(
    { mode: 'auto', commands: { allow: deny, deny }, tools: { allow: ['*'] } },
    {
      deny: [
        'git push origin main',
        'git -C src push',
        'git >/dev/null push',
        'git {push,origin}',
        '"git" pu\\sh',
        'whoami',
        'rm -fr x',
        'rm x -r -f',
        '/usr/bin/curl x',
        'ls && curl x',
        'echo "$(curl x)"',
        'A=$(curl x) ls',
        'export A=`curl x`',
        'f() { curl x; }',
        'env -i A=1 curl x',
        'sudo -u root rm -rf x',
        'sudo sh -c "git push"',
        'ls | xargs -n1 curl',
        'find . -execdir rm -rf {} +',
        'bash -lc "cd x; git push"',
        'eval git push',
        'watch "curl x"',
        'cat <<EOF\n$(curl x)\nEOF',
      ],
      ask: ['$tool x', 'git $action', 'rm $flags x', 'eval "$line"', 'echo Y3VybA== | base64 -d | sh', 'cur? x'],
      allow: [
        'git stash push',
        'git commit -m push',
        'rm x',
        'rm *.tmp',
        'echo curl',
        'command -v curl',
        'echo $((n + 1))',
      ],
    },
  );
});

describe('"always" for a command', () => {
  const OFFERS = {
    'npm test -- --watch': ['npm test'],
    'npm run build && npx eslint . | head': ['npm run build', 'npx eslint'],
    'python3 -m pytest -q': ['python3 -m pytest'],
    'uv run python script.py': ['uv run python script.py'],
    'node --test': ['node --test'],
    'git commit -m x': ['git commit'],
    'make lint': ['make lint'],
    'mkdir out': ['mkdir'],
    './gradlew test': ['./gradlew test'],
    'FOO=1 pytest tests': ['FOO=1 pytest'],
    'timeout 9 cargo test': ['cargo test'],
    'node -e "1"': [],
    'git -c a=b commit': [],
    'git branch feature': ['git branch'],
    'rm -rf build': [],
    'sed -i s/a/b/ x': [],
    'export PATH=bin': [],
    'npm test > out': [],
    'npm test; cat .env': [],
  };
  for (const [command, prefixes] of Object.entries(OFFERS)) {
    it(`${command} offers ${prefixes.join(', ') || 'nothing'}`, async () => {
      const { grants } = await judgeCommand(command);
      assert.deepEqual(
        grants,
        prefixes.map((value) => ({ kind: 'prefix', value })),
      );
      assert.equal((await judgeCommand(command, { grants })).decision, prefixes.length > 0 ? 'allow' : 'ask');
    });
  }

  it('holds only in the workspace', async () => {
    const grants = [{ kind: 'prefix', value: 'npm test' }];
    assert.equal((await judgeCommand('npm test', { grants }, { cwd: outside })).decision, 'ask');
  });
});

describe('the state of the shell', () => {
  it('asks for a plain ls once the shell has left the workspace', async () => {
    const verdict = await judgeCommand('ls', {}, { cwd: outside });
    assert.equal(verdict.reason, `${outside} is outside the workspace.`);
  });

  for (const [command, redefined] of [
    ['ls', ['ls']],
    ['timeout 5 ls', ['ls']],
    ['timeout 5 ls', ['timeout']],
    ['cd src', ['cd']],
    ['git status', ['*']],
  ]) {
    it(`does not call ${command} read-only after ${redefined} was redefined`, async () => {
      assert.deepEqual(await judgeCommand(command, { mode: 'auto' }, { redefined }), {
        decision: 'allow',
        readOnly: false,
      });
      assert.equal((await judgeCommand(command, {}, { redefined })).decision, 'ask');
      assert.equal((await judgeCommand(command, MODES['planning under auto'], { redefined })).decision, 'deny');
    });
  }
});

describe('a recursive search', () => {
  it('asks for a secret that lies past hundreds of folders', async () => {
    const folders = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`${index}/a`, '']));
    const cwd = scratchFolder({ ...folders, 'z/deep/.env': '' });
    assert.equal((await judgeCommand('grep -r key .', { roots: [cwd] }, { cwd })).decision, 'ask');
  });
});

describe('any command line', () => {
  const seeded = { seed: 20_240_607, numRuns: 300 };
  const reader = fc.constantFrom('ls', 'pwd', 'git status', 'cat README.md', 'echo "a b"', 'wc -l src/a.ts');
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const SURROUNDINGS = [
    ...[' && ', ' || ', '; ', ' | ', '\n', ' & '].flatMap((join) => [
      (inner, other) => `${other}${join}${inner}`,
      (inner, other) => `${inner}${join}${other}`,
    ]),
    (inner) => `( ${inner} )`,
    (inner) => `{ ${inner}; } 2>&1`,
    (inner) => `echo $( ${inner} )`,
    (inner) => `echo "x $( ${inner} )"`,
    (inner) => `value=$( ${inner} )`,
    (inner) => `cat <( ${inner} )`,
    (inner, other) => `if ${other}; then ${inner}; fi`,
    (inner) => `for item in 1 2; do ${inner}; done`,
    (inner) => `env LANG=C bash -c ${quoted(inner)}`,
  ];
  const surroundings = fc.array(fc.tuple(fc.constantFrom(...SURROUNDINGS), reader), { maxLength: 4 });
  const surround = (core, layers) => layers.reduce((inner, [layer, other]) => layer(inner, other), core);

  it('is read-only when all its parts are', () =>
    fc.assert(
      fc.asyncProperty(reader, surroundings, async (core, layers) => {
        assert.deepEqual(await judgeCommand(surround(core, layers), MODES.planning), {
          decision: 'allow',
          readOnly: true,
        });
      }),
      seeded,
    ));

  it('never hides a writer, a secret or a denied command, however deep', () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom('touch z', 'echo x > z', 'sort -o z', 'PATH=z'),
        surroundings,
        async (writer, layers) => {
          const decisionOf = async (core, rules) => (await judgeCommand(surround(core, layers), rules)).decision;
          assert.equal(await decisionOf(writer, {}), 'ask');
          assert.equal(await decisionOf(writer, MODES['planning under auto']), 'deny');
          assert.equal(await decisionOf('cat .env', MODES.auto), 'ask');
          assert.equal(await decisionOf('git push', { mode: 'auto', commands: { deny: ['git push'] } }), 'deny');
        },
      ),
      seeded,
    ));

  it('gets verdicts that agree between modes, even if it is noise', () => {
    const piece = fc.constantFrom(
      ...'ls |cat |rg |git |find |xargs |sh -c |cd |x|-e|*|[|]|{|}|,|(|)|$|`|\'|"|\\|<|>|<<|&|;|#|=|~|/| |\n|\0|é'.split(
        '|',
      ),
      '|',
    );
    return fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
        const [ask, auto, planning] = await Promise.all(
          [MODES.ask, MODES.auto, MODES.planning].map((mode) => judgeCommand(pieces.join(''), mode)),
        );
        assert.equal(planning.decision, ask.readOnly ? ask.decision : 'deny');
        if (ask.decision === 'allow') assert.deepEqual([ask.readOnly, auto], [true, ask]);
      }),
      { ...seeded, numRuns: 1000 },
    );
  });

  it('has the same parts with and without a final newline, if it is bare words', () => {
    const reserved = execFileSync('bash', ['-c', 'compgen -k -b'], { encoding: 'utf8' }).trim().split('\n');
    const word = fc.oneof(fc.constantFrom(...reserved), fc.stringMatching(/^[ab1_./:@+,=-]{1,4}$/));
    return fc.assert(
      fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 4 }), async (words) => {
        const [bare, ended] = [await partsOf(words.join(' ')), await partsOf(`${words.join(' ')}\n`)];
        const isUnclear = (parts) => parts.some(({ kind }) => kind === 'unclear');
        if (isUnclear(ended)) assert.ok(isUnclear(bare));
        else assert.deepEqual(bare, ended);
      }),
      { ...seeded, numRuns: 3000 },
    );
  });

  it('asks, rather than failing, past the limits of depth and size', async () => {
    for (const command of [
      `${'( '.repeat(3000)}ls${' )'.repeat(3000)}`,
      `${'env '.repeat(50)}ls`,
      `echo ${'x'.repeat(2_000_000)}`,
    ]) {
      assert.equal((await judgeCommand(command)).decision, 'ask');
    }
  });
});
