// One seeded story of faults on the real command line. It is judged by the files and by the suite, run by hand, and
// never by what Tickmark has recorded.
import assert from 'node:assert/strict';
import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { BREAK, CALC, faultRig } from './faultRig';
import { bash, create, edit } from './plans';
import { call } from './scriptedModel';

const FILES = { ...CALC, 'keys/key.txt': 'private\n', 'docs/guide.md': 'A guide.\n', 'linked.txt': 'linked\n' };
const SETUP = 'chmod 700 keys; chmod 600 keys/key.txt; ln linked.txt ../twin.txt';
const LISTING = `find . -name .git -prune -o -type d -printf '%p %m\\n' -o -printf '%p %m ' -exec sh -c 'cksum <"$0"' {} \\;`;

/** Each is the replies of one step. */
const HARMLESS = {
  edit: [edit('calc.js', '// Version', '// The version')],
  create: [create('src/new.txt')],
  grow: [edit('linked.txt', 'linked', 'linked and longer\n'.repeat(2000))],
  append: [bash('echo more >> notes.txt; sleep 0.1')],
  delete: [call('delete', { path: 'keys' })],
  remove: [bash('rm -r keys; sleep 0.1')],
  move: [call('move', { from: 'docs', to: 'manual' })],
  generate: [bash(`node -e "for (let n = 0; n < 30; n++) fs.writeFileSync('out' + n, 'x')"`)],
};
const BREAKING = {
  breakByEdit: [edit('calc.js', 'a + b', 'a - b')],
  breakBySed: [bash(`${BREAK}; sleep 0.2`)],
  breakByScript: [bash('node tools/break.js; sleep 0.2')],
  breakLater: [bash(`(sleep 0.2; ${BREAK}) &`), () => sleep(600, call('ls'))],
};

const fault = (...kinds) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    /** It strikes this long after that line of the output. */
    line: fc.integer({ min: 1, max: 16 }),
    ms: fc.nat(250),
    free: fc.constantFrom(0, 0, 4096, 16_384, 65_536),
  });
const story = fc.record({
  steps: fc
    .tuple(
      fc.shuffledSubarray(Object.keys(HARMLESS), { minLength: 2, maxLength: 4 }),
      fc.constantFrom(undefined, ...Object.keys(BREAKING)),
      fc.nat(3),
    )
    .map(([steps, breaking, at]) => (breaking ? steps.toSpliced(at, 0, breaking) : steps)),
  inWorktree: fc.constantFrom(false, false, false, true),
  ofRuns: fc.array(fault('kill', 'kill', 'interrupt', 'data', 'project'), { minLength: 1, maxLength: 3 }),
  ofApply: fault('none', 'kill', 'data', 'project'),
  ofUndo: fault('none', 'kill', 'data', 'project'),
});

/** Resolves to what happened, for counting. */
export async function soakOnce(program, seed) {
  const [drawn] = fc.sample(fc.noBias(story), { seed, numRuns: 1 });
  const rig = await faultRig(program, FILES, SETUP);
  const diary = [`seed ${seed}: ${JSON.stringify(drawn)}`];
  try {
    return await play(rig, drawn, diary);
  } catch (error) {
    throw new Error(`${error.message}\n${diary.join('\n')}`);
  } finally {
    rig.close();
  }
}

async function play(rig, { steps, inWorktree, ofRuns, ofApply, ofUndo }, diary) {
  const seen = inWorktree ? ['in a worktree'] : [];
  const listing = () => rig.sh(LISTING).trim().split('\n').sort();
  const passes = (folder) => rig.sh('if node --test test/calc.test.js >/dev/null; then echo yes; fi', folder) !== '';
  const original = listing();

  /** `begin` starts a command, and calls its argument when the fault's delay is to begin. */
  async function under({ kind, ms, free } = { kind: 'none' }, begin) {
    let timer;
    const strike = () => {
      if (kind === 'kill' || kind === 'interrupt') running.child.kill(kind === 'kill' ? 'SIGKILL' : 'SIGINT');
      else rig.fill(kind, free);
      seen.push(kind);
    };
    const running = begin((delay = ms) => {
      if (kind !== 'none') timer ??= setTimeout(strike, delay);
    });
    const ended = await running.ended;
    clearTimeout(timer);
    // What a killed host leaves running is ended within this time.
    if (ended.code === null) await sleep(700);
    for (const disk of ['data', 'project']) rig.free(disk);
    const types = ended.lines.map(({ type }) => type).join(' ');
    diary.push(`${kind}: exit ${ended.code} ${types} ${ended.stdout.trim().split('\n').at(-1)} ${ended.stderr}`);
    assert.doesNotMatch(ended.stderr, /^\s+at .*:\d+/m, 'A stack was printed.');
    return ended;
  }

  rig.model.script(...steps.flatMap((name) => HARMLESS[name] ?? BREAKING[name]));
  let [id, folder, hasTask, last] = [undefined, inWorktree ? undefined : rig.root, false, undefined];
  for (const fault of [...ofRuns, undefined]) {
    const args = hasTask ? ['--continue', id] : [...(inWorktree ? ['--worktree'] : []), 'Do the task.'];
    last = await under(fault, (arm) => {
      let lines = 0;
      return rig.start(['run', '--json', ...args], (line) => {
        if (line.type === 'isolated') [folder] = line.roots;
        hasTask ||= line.type === 'started';
        if (++lines === fault?.line) arm();
      });
    });
    id = last.id;
    if (inWorktree) assert.deepEqual(listing(), original, 'A run in a worktree changed the user’s files.');
    if (last.outcome === 'done' || last.code === 0) assert.ok(passes(folder), 'The run is done, and the suite fails.');
  }
  assert.ok([0, 1].includes(last.code), 'The last run, with no fault, failed.');
  seen.push(passes(folder) ? `suite passes, ${last.outcome}` : `suite fails, ${last.outcome}`);

  /** Runs the command under its fault, and then again with none. */
  async function twice(command, fault) {
    await under(fault, (arm) => {
      const running = rig.start([command, '--json', id]);
      // A kill waits for the first write to the project, and a disk is full from the start.
      if (fault.kind !== 'kill') arm(0);
      else {
        const watcher = watch(rig.at('.'), () => arm(fault.ms % 8));
        running.ended.finally(() => watcher.close());
      }
      return running;
    });
    return under(undefined, () => rig.start([command, '--json', id]));
  }

  if (inWorktree) {
    const applied = await twice('apply', ofApply);
    assert.deepEqual([applied.code, applied.conflicts, passes(rig.root)], [0, [], passes(folder)]);
  }
  const { conflicts = [], code } = await twice('undo', ofUndo);
  assert.equal(code, conflicts.length > 0 ? 1 : 0);
  // A new file that no command names is kept, and must be reported.
  const isReported = (line) => /^\.\/out\d+ /.test(line) && conflicts.includes(`${rig.root}/${line.split(/[ /]/)[1]}`);
  assert.deepEqual(
    listing().filter((line) => !isReported(line)),
    original,
  );
  return seen;
}
