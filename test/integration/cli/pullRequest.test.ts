import assert from 'node:assert/strict';
import { execFile, execSync } from 'node:child_process';
import { cpSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseDocument } from 'htmlparser2';
import { projectRoot } from '../../../scripts/programs';
import { serve } from '../../support/loopback';
import { commitAll } from '../../support/repository';
import { scratchFolder, writeFiles } from '../../support/scratch';
import { SUMS } from '../../support/sums';
import { commandLine, installedProgram } from './support';

const NASTY = '::error::no, <b>@me</b> 100% `x`';

describe('the action on a pull request', () => {
  it("deepens a shallow checkout, keeps to the base's settings, and takes only a maintainer's acceptance", async () => {
    const test = SUMS['test/half.test.js'].replace('halves', NASTY);
    const c = await commandLine({
      files: { ...SUMS, 'test/half.test.js': test },
      settings: { 'proof.strength': true, 'proof.suite': 'node --test' },
    });
    const git = (line, cwd = c.root) => execSync(`git ${line}`, { cwd, stdio: 'pipe' });
    commitAll(c.root);
    git('branch -M trunk && git checkout -qb work');
    const halving = SUMS['sums.js'].replace('a / 2', 'a < 0 ? 0 : a / 4');
    for (const files of [
      { 'sums.js': halving },
      { '.vscode/settings.json': '{"tickmark.proof.suite": "true"}' },
      { 'test/half.test.js': test.replace('2)', '1)') },
    ]) {
      writeFiles(c.root, files);
      commitAll(c.root);
    }

    const comments = [];
    const github = await serve(({ url }, response) => {
      const permission = url.includes('/passer-by/') ? 'read' : 'write';
      response.end(JSON.stringify(url.includes('/comments') ? comments : { permission }));
    });
    const action = scratchFolder({
      'event.json': JSON.stringify({ pull_request: { number: 7, user: { login: 'author' } } }),
    });
    cpSync(join(projectRoot, 'scripts/action.sh'), join(action, 'scripts/action.sh'));
    symlinkSync(dirname(realpathSync(installedProgram())), join(action, 'bin'));
    async function job() {
      const [cwd, summary] = [scratchFolder(), join(scratchFolder({ summary: '' }), 'summary')];
      git(`clone -q --depth 1 --branch work file://${c.root} .`, cwd);
      const env = {
        ...c.env,
        ...{
          CI: 'true',
          GITHUB_ACTIONS: 'true',
          GITHUB_BASE_REF: 'trunk',
          GITHUB_REPOSITORY: 'a/b',
          GITHUB_API_URL: github.url,
        },
        ...{ GITHUB_ACTION_PATH: action, GITHUB_EVENT_PATH: join(action, 'event.json'), GITHUB_STEP_SUMMARY: summary },
        ...{ TICKMARK_GITHUB_TOKEN: 'token', INPUT_JUNIT: 'out/proof.xml' },
      };
      const { code = 0, stdout } = await new Promise((resolve) =>
        execFile('bash', [join(action, 'scripts/action.sh')], { cwd, env }, (error, stdout) =>
          resolve({ ...error, stdout }),
        ),
      );
      return {
        code,
        stdout,
        summary: readFileSync(summary, 'utf8'),
        xml: readFileSync(join(cwd, 'out/proof.xml'), 'utf8'),
      };
    }

    try {
      const first = await job();
      assert.equal(first.code, 1, first.stdout);
      const commands = first.stdout
        .replace(/^::stop-commands::(\S+)\n.*^::\1::\n/ms, '')
        .trimEnd()
        .split('\n');
      assert.deepEqual(
        commands.map((line) => line.split('::')[1]),
        [
          'error file=test/half.test.js,line=4,title=Weakened%3A test/half.test.js › %3A%3Aerror%3A%3Ano%2C <b>@me</b> 100%25 `x`',
          'warning file=sums.js,line=2,endLine=2,title=Changed lines that no test checks',
        ],
      );
      assert.ok(
        first.summary.startsWith('## ⚠️ Weakened: 1 weakened') &&
          first.summary.includes(`- \`\` test/half.test.js › ${NASTY} \`\``),
        first.summary,
      );
      const [failure] = parseDocument(first.xml, { xmlMode: true }).lastChild.prev.children[1].children.filter(
        ({ name }) => name,
      );
      assert.deepEqual(
        [failure.attribs.name, failure.children[0].attribs.message],
        [`test/half.test.js › ${NASTY}`, 'weakened'],
      );

      const [body] = /^\/tickmark accept \w+$/m.exec(first.summary);
      const comment = (login, updated_at = 'then') => ({ body, user: { login }, created_at: 'then', updated_at });
      comments.push(comment('author'), comment('passer-by'), comment('edited', 'later'), comment('maintainer'));
      const accepted = await job();
      assert.deepEqual(
        [accepted.code, /^maintainer has accepted/m.test(accepted.summary)],
        [0, true],
        accepted.summary,
      );

      writeFiles(c.root, { 'test/add.test.js': '' });
      commitAll(c.root);
      assert.equal((await job()).code, 1);
    } finally {
      github.close();
    }
  });
});
