import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { oddServer } from '../../support/mcpServers';
import { bash, complete, edit, propose, verdict } from '../../support/plans';
import { until, writeFiles } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { SUMS } from '../../support/sums';
import { job } from '../sandbox/support';
import { hooked, notices, on, prints } from './hookSupport';

const SECRET = 'hunter2-xyzzy';
/** The model's own calls must not hold the secret, so this prints it. */
const SAY = 'cat notes.txt';
const files = {
  'notes.txt': `first\npassword ${SECRET}\nlast\n`,
  'redact.js': `const { tool_name, tool_response } = JSON.parse(require('fs').readFileSync(0, 'utf8'));
    const clean = JSON.parse(JSON.stringify(tool_response).replaceAll(process.argv[2] ?? 'hunter2-' + 'xyzzy', 'HIDDEN'));
    const field = tool_name.startsWith('mcp__') ? 'updatedMCPToolOutput' : 'updatedToolOutput';
    console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PostToolUse', [field]: clean } }));`,
};
const REDACT = 'node "$CLAUDE_PROJECT_DIR/redact.js"';
const redacting = (matcher, { files: more, settings } = {}) =>
  hooked(
    { PostToolUse: [on(matcher, REDACT)] },
    { files: { ...files, ...more }, settings: { 'proof.when': 'never', ...settings } },
  );

/** Neither in a request, nor in the log and the stored copies, from which later requests are made. */
function assertKept(b, sign = /HIDDEN/) {
  const sent = JSON.stringify(b.model.requests);
  const { folder } = b.session.conversation;
  const stored = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    // The user is shown an edit's diff, which the model never gets.
    .map((text) => text.replace(/^.*"type":"started".*$/gm, ''));
  assert.deepEqual([sent.includes(SECRET), stored.join().includes(SECRET)], [false, false]);
  assert.match(sent, sign);
}

describe('a hook that redacts', () => {
  it('has all that a command prints: on success, on failure, at length and later as a job', async () => {
    const b = await redacting('Bash', { files: { '.claude/commands/say.md': `It says !\`${SAY}\`` } });
    const { results } = await b.run(
      [
        bash(SAY),
        bash(`${SAY}; exit 3`),
        bash(`seq 20000; ${SAY}; seq 20000`),
        job(
          `until [ -e go ]; do sleep 0.05; done; ${SAY}; until [ -e on ]; do sleep 0.05; done; ${SAY}; touch said; sleep 600`,
        ),
        bash('touch go'),
        call('bash_output', { id: '1' }),
        bash('touch on; until [ -e said ]; do sleep 0.05; done'),
        call('kill_bash', { id: '1' }),
      ],
      { prompt: '/say' },
    );
    assert.equal(results[0], 'first\npassword HIDDEN\nlast\n[exit code 0]');
    assert.equal(results[1], 'first\npassword HIDDEN\nlast\n[exit code 3]');
    assert.match(readFileSync(/is in (\S+),/.exec(results[2])[1], 'utf8'), /20000\nfirst\npassword HIDDEN/);
    for (const text of [results[5], results[7], b.tails()[0]]) assert.match(text, /password HIDDEN/);
    assertKept(b);
  });

  it('has a file as it is read, and as an edit or its failure quotes it', async () => {
    const b = await redacting('Read');
    const { results } = await b.run([
      call('view', { file_path: 'notes.txt' }),
      edit('notes.txt', 'first', 'top'),
      edit('notes.txt', 'top\npassword hunter\nlast', 'x'),
    ]);
    for (const text of results) assert.match(text, /password HIDDEN/);
    assertKept(b);
  });

  it("has an MCP tool's result, which stays marked as data", async () => {
    const server = { ...oddServer(), env: { WORD: SECRET } };
    const b = await redacting('mcp__.*', { settings: { mcpServers: { odd: server } } });
    const { results } = await b.run([call('mcp__odd__about', {})]);
    assert.match(results[0], /^<outside_data.*"WORD":"HIDDEN".*<\/outside_data>/s);
    assertKept(b);
  });

  it("has planning, a step's check, its rerun, the proof and the reviewer's diff", async () => {
    const b = await redacting('Bash', {
      files: { ...SUMS, 'sums.js': `${SUMS['sums.js']}// ${SECRET}\n` },
      settings: { 'proof.when': 'always', 'review.enabled': true },
    });
    const leak = "exports.half = () => { throw new Error(require('fs').readFileSync('notes.txt', 'utf8')); }";
    const whole = 'exports.half = (a) => a / 2';
    const replies = [bash(SAY), propose(['Step', `${SAY}; test -e done`]), bash('touch done')];
    replies.push(bash(`sed -i "s|${whole}|${leak}|" sums.js`), complete('1'), 'Done.');
    replies.push(bash(`sed -i 's|^exports.half.*|exports.half = (a) => 0.5 * a;|' sums.js`), 'Done.', verdict(true));
    const { outcome } = await b.run(replies, { plan: true });
    await b.session.rerunCheck('1');
    assert.equal(outcome, 'done');
    for (const sign of [/Before any work.*HIDDEN/s, /break these tests.*HIDDEN/s, /<diff>.*HIDDEN/s])
      assert.ok(
        b.tails().some((text) => sign.test(text)),
        sign,
      );
    assertKept(b);
  });

  it('takes turns with another, so that neither undoes the other', async () => {
    const b = await hooked({ PostToolUse: [on('Bash', `${REDACT} first`), on('Bash', REDACT)] }, { files });
    assert.match((await b.run([bash(SAY)])).results[0], /^HIDDEN\npassword HIDDEN\n/);
  });

  it('withholds the output when it fails or its answer is of no use, and no other hook does', async () => {
    const replaces = (updatedToolOutput) => prints({ hookSpecificOutput: { updatedToolOutput } });
    const failures = {
      crash: ['exit 1 # updatedToolOutput'],
      objection: ['exit 2 # updatedToolOutput'],
      hang: ['sleep 30 # updatedToolOutput', { timeout: 0.2 }],
      noise: [`echo Starting; ${replaces('x')}`],
      shape: [replaces({ lines: 3 })],
      misplaced: [prints({ updatedToolOutput: 'x' })],
      script: ['node gone.js'],
      program: ['no-such-redactor'],
    };
    const others = { string: [replaces('HIDDEN'), { async: true }], logger: ['cat >> /no/such/log'] };
    const cases = Object.entries({ ...failures, ...others });
    const PostToolUse = cases.map(([word, [command, more]]) =>
      on('Bash', command, { if: `Bash(true ${word})`, ...more }),
    );
    const b = await hooked({ PostToolUse }, { files });
    const { results } = await b.run(
      cases.map(([word]) => bash(`true ${word}; ${word === 'logger' ? 'echo plain' : SAY}`)),
    );
    assert.deepEqual(
      results.map((text) => /withheld|HIDDEN|plain/.exec(text)?.[0]),
      [...Object.keys(failures).map(() => 'withheld'), 'HIDDEN', 'plain'],
    );
    assert.match(results[0], /\[exit code 0\]$/);
    assert.match(notices(b), /output was kept from the model/);
    assertKept(b);
  });

  it('withholds it when Stop cuts the hook off', async () => {
    const b = await hooked({ PostToolUse: [on('Bash', 'touch began; sleep 30 # updatedToolOutput')] }, { files });
    const stop = new AbortController();
    const running = b.run([bash(SAY)], { signal: stop.signal });
    await until(() => b.has('began'));
    stop.abort();
    await b.run([], { conversationId: (await running).conversationId });
    assertKept(b, /withheld/);
  });

  it('is known by a script that its script starts or imports', async () => {
    const b = await hooked({ PostToolUse: [on('Bash', '~/hooks/start.sh')] }, { files });
    writeFiles(b.home, {
      'hooks/start.sh': '#!/bin/sh\nexec node ~/hooks/main.js\n',
      'hooks/main.js': "require('./lib/redact')",
      'hooks/lib/redact.js': files['redact.js'],
    });
    await b.run([bash(`chmod +x ~/hooks/start.sh; ${SAY}; false`)]);
    assertKept(b);
  });
});
