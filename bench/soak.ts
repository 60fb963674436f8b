// Usage: npm run bench -- soak [kills] [stories] [first seed]. Plays seeded stories of kills and full disks on the
// command line. Then kills the real extension host at seeded moments of a plan and checks what is left, and runs a task
// against a server that fails a fifth of its requests.
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { installCommandLine } from '../scripts/commandLine';
import { packageExtension } from '../scripts/programs';
import { soakOnce } from '../test/support/faultSoak';
import { bystander, developmentUrl } from '../test/support/inHost';
import { bash, complete, create, edit, propose, together, verdict } from '../test/support/plans';
import { assertValidRequest } from '../test/support/requests';
import { scratchFolder, until, writeFiles } from '../test/support/scratch';
import { call, startModel } from '../test/support/scriptedModel';
import { launchEditor, storedConversations } from '../test/support/workbench';

const [KILLS = 100, STORIES = 100, FIRST_SEED = 1] = process.argv.slice(2).map(Number);
const VERSIONS = 6;
/** Large, so that a kill has a fair chance of landing inside a write. */
const version = (number) => `version ${number}\n${'filler that makes the file large\n'.repeat(60_000)}`;
const fractions = (count, seed) => fc.sample(fc.noBias(fc.nat(9_999)), { seed, numRuns: count }).map((n) => n / 10_000);

const planReplies = () => [
  together(call('view', { file_path: 'big.txt', end_line: 3 }), call('ls')),
  propose(['Count up', `grep -q "version ${VERSIONS}" big.txt`], ['Log it', 'test -s effects.log']),
  ...Array.from({ length: VERSIONS }, (_, n) => [
    edit('big.txt', `version ${n}`, `version ${n + 1}`),
    bash(`echo ${n} >> effects.log`),
  ]).flat(),
  complete(1, 2),
  'Done.',
  verdict(true),
];

/** Runs inside the extension host: takes requests from this script, and hands back each result. */
const driver = (url) => `exports.activate = () => void (async () => {
  const api = await require('vscode').extensions.getExtension('tickmark.tickmark').activate();
  for (let result; ; ) {
    const reply = await fetch(${JSON.stringify(url)}, { method: 'POST', body: JSON.stringify({ pid: process.pid, result }) });
    result = await api.run({ ...(await reply.json()), decide: async () => 'approve' });
  }
})();`;

async function startRig() {
  const model = await startModel();
  const calls = new EventEmitter();
  let host;
  const control = createServer(async (request, response) => {
    host = { ...(await json(request)), response };
    calls.emit('call');
  });
  await once(control.listen(0, '127.0.0.1'), 'listening');
  const settings = { 'tickmark.baseUrl': model.url, 'tickmark.model': 'scripted', 'tickmark.approval': 'auto' };
  const editor = await launchEditor({ vsix: packageExtension(), settings });
  const root = scratchFolder();
  const extensionDevelopmentPath = bystander(driver(`http://127.0.0.1:${control.address().port}`));
  const send = (request) => host.response.end(JSON.stringify(request));
  return {
    model,
    editor,
    root,
    send,
    async run(request) {
      send(request);
      await once(calls, 'call');
      return host.result;
    },
    /** Kills the extension host, if there is one, and waits for the next. */
    async restart(afterKill = () => {}) {
      const dead = host?.pid;
      if (dead) process.kill(dead, 'SIGKILL');
      await editor.page.goto('about:blank');
      afterKill();
      host = undefined;
      await editor.page.goto(developmentUrl(editor.server, { folder: root }, { extensionDevelopmentPath }));
      await until(() => host && host.pid !== dead, 'the next extension host', 120_000);
    },
  };
}

async function kills(rig) {
  const { model, root, editor } = rig;
  const wholeVersions = Array.from({ length: VERSIONS + 1 }, (_, n) => version(n));
  const effects = () => readFileSync(join(root, 'effects.log'), 'utf8');
  const prepare = () => {
    writeFiles(root, { 'big.txt': version(0), 'effects.log': '' });
    model.script(...planReplies());
  };
  let duration;
  for (let warmUp = 0; warmUp < 2; warmUp++) {
    prepare();
    const began = Date.now();
    assert.equal((await rig.run({ prompt: 'Warm up.', plan: true })).outcome, 'done');
    duration = Date.now() - began;
  }
  const lastEvents = {};
  for (const [index, fraction] of fractions(KILLS, 1).entries()) {
    const prompt = `Count up, take ${index}.`;
    prepare();
    rig.send({ prompt, plan: true });
    await until(() => model.requests.length > 0);
    await sleep(fraction * duration);
    let conversation;
    await rig.restart(() => {
      conversation = storedConversations(editor.profile).find(({ events }) => events[1]?.text === prompt);
    });
    const { type } = conversation.events.at(-1);
    lastEvents[type] = (lastEvents[type] ?? 0) + 1;
    assert.ok(wholeVersions.includes(readFileSync(join(root, 'big.txt'), 'utf8')), `kill ${index} tore the file`);
    const before = effects();
    model.script('Where was I?', verdict(true));
    const { outcome, answer } = await rig.run({ prompt: 'Go on.', conversationId: conversation.id });
    assert.notEqual(outcome, 'failed', `kill ${index}: ${answer}`);
    assertValidRequest(model.requests[0].messages);
    assert.ok(JSON.stringify(model.requests[0]).includes(prompt));
    assert.equal(effects(), before, `kill ${index}: a command ran again`);
    assert.deepEqual(readdirSync(root).sort(), ['big.txt', 'effects.log'], `kill ${index} left a file behind`);
    process.stdout.write('.');
  }
  console.log(`\n${KILLS} kills within a plan of ${duration} ms, all recovered. Last record at the kill:`, lastEvents);
}

async function failingServer({ model, root, run }) {
  const steps = Array.from({ length: 20 }, (_, n) => [create(`made/${n}.txt`), bash(`echo ${n} >> flaky.log`)]).flat();
  const faults = [{ status: 500, error: 'Oops' }, { status: 429, error: 'Slow down' }, { drop: true }];
  const dice = fractions(500, 2);
  let failed = 0;
  model.script();
  model.otherwise = () =>
    dice.pop() < 0.2 ? { ...steps[0], ...faults[failed++ % faults.length] } : (steps.shift() ?? 'Done.');
  const { outcome, answer } = await run({ prompt: 'Make the files.' });
  assert.equal(outcome, 'done', answer);
  assert.equal(readFileSync(join(root, 'flaky.log'), 'utf8'), Array.from({ length: 20 }, (_, n) => `${n}\n`).join(''));
  assert.equal(readdirSync(join(root, 'made')).length, 20);
  console.log(`${failed} of ${model.requests.length} requests failed. The run ended done, with each effect once.`);
}

async function stories() {
  const program = installCommandLine(scratchFolder());
  const counts = {};
  for (let seed = FIRST_SEED; seed < FIRST_SEED + STORIES; seed++) {
    const seen = await soakOnce(program, seed).catch((error) => {
      console.error(`\n${error.message}`);
      process.exitCode = 1;
      return ['failed stories'];
    });
    for (const what of seen) counts[what] = (counts[what] ?? 0) + 1;
    process.stdout.write('.');
  }
  console.log(`\n${STORIES} stories on the command line:`, counts);
}

async function main() {
  if (STORIES > 0) await stories();
  if (KILLS > 0) {
    const rig = await startRig();
    await rig.restart();
    await kills(rig);
    await failingServer(rig);
    await rig.editor.close();
  }
  process.exit();
}

main();
