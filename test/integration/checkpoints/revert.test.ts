import assert from 'node:assert/strict';
import { chmodSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { hunksBetween, patched } from '../../../src/checkpoints/merge';
import { Objects } from '../../../src/checkpoints/objects';
import { scratchFolder } from '../../support/scratch';
import { bed, treeOf } from './bed';

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le').toString('latin1');
const CONFLICT = Symbol('conflict');
const GONE = undefined;

describe('reverting', function () {
  this.timeout(120_000);

  // [what, the file at first, after the agent, after the user, after the undo]
  const cases = [
    ['a later edit elsewhere', 'a\nb\nc\n', 'A\nb\nc\n', 'A\nb\nC\n', 'a\nb\nC\n'],
    ['a later edit of the next line', 'a\nb\n', 'A\nb\n', 'A\nB\n', 'a\nB\n'],
    ['lines added right after', 'a\n', 'a\nagent\n', 'a\nagent\nmine\n', 'a\nmine\n'],
    ['lines added right before', 'a\n', 'A\n', 'mine\nA\n', 'mine\na\n'],
    ['mixed line endings', 'a\r\nb\nc\rd', 'A\r\nb\nc\rd', 'A\r\nb\nC\rd', 'a\r\nb\nC\rd'],
    ['CR line endings', 'a\rb\rc\r', 'A\rb\rc\r', 'A\rb\rC\r', 'a\rb\rC\r'],
    ['GBK', '\xc4\xe3\nb\nc\n', '\xba\xc3\nb\nc\n', '\xba\xc3\nb\n\xff\n', '\xc4\xe3\nb\n\xff\n'],
    ['UTF-16', utf16('上\nb\nc'), utf16('下\nb\nc'), utf16('下\nb\n上'), utf16('上\nb\n上')],
    [
      'thousands of changed lines',
      `${'a\n'.repeat(4000)}-\nb`,
      `${'A\n'.repeat(4000)}-\nb`,
      `${'A\n'.repeat(4000)}-\nB`,
      `${'a\n'.repeat(4000)}-\nB`,
    ],
    ['a part that the user took back', 'a\nb\nc\n', 'A\nb\nC\n', 'a\nb\nC\n', 'a\nb\nc\n'],
    ['a new file that the user removed', GONE, 'x\n', GONE, GONE],
    ['an edit of the same line', 'a\nb\nc\n', 'A\nb\nC\n', 'A!\nb\nC\n', CONFLICT],
    ['an edit inside added lines', 'a\n', 'a\nx\ny\n', 'a\nx\nmine\ny\n', CONFLICT],
    ['lines added where the agent removed some', 'a\nb\nc\n', 'a\nc\n', 'a\nmine\nc\n', CONFLICT],
    ['a removed line put back beside an edit', 'a\nb\nc\n', 'a\nc\n', 'a\nb\nC\n', CONFLICT],
    ['lines added after a line that had no ending', 'a', 'a\nb\n', 'a\nb\nmine\n', CONFLICT],
    ['a new file that the user edited', GONE, 'x\n', 'x\nmine\n', CONFLICT],
    ['a file that the user removed', 'a\n', 'A\n', GONE, CONFLICT],
    ['a binary file that the user changed', 'a\n\0\nc', 'A\n\0\nc', 'A\n\0\nC', CONFLICT],
  ];
  for (const [what, first, agent, user, expected] of cases) {
    it(`${expected === CONFLICT ? 'reports and leaves' : 'copes with'} ${what}`, async () => {
      const b = bed(first === GONE ? {} : { f: Buffer.from(first, 'latin1') });
      const { files } = await b.edit('f', agent);
      if (user === GONE) rmSync(b.at('f'));
      else await b.save('f', user);
      const { conflicts } = await b.checkpoints.reverter.revert(files);
      assert.deepEqual([b.names(conflicts), b.tree().f], expected === CONFLICT ? [['f'], user] : [[], expected]);
    });
  }

  it('reverts only a.js when the user has created mine.md', async () => {
    const b = bed({ 'a.js': 'a\n' });
    const { files } = await b.edit('a.js', 'A\n');
    await b.save('mine.md', 'mine\n');
    assert.deepEqual((await b.checkpoints.reverter.revert(files)).restored, [b.at('a.js')]);
    assert.deepEqual(b.tree(), { 'a.js': 'a\n', 'mine.md': 'mine\n' });
  });

  it('keeps text that was unsaved before the edit, and text that is unsaved after it', async () => {
    const b = bed({ f: 'a\nb\n' });
    b.unsaved.set(b.at('f'), Buffer.from('early\na\nb\n'));
    const { files } = await b.edit('f', 'early\nA\nb\n');
    b.unsaved.set(b.at('f'), Buffer.from('early\nA\nb\nlate\n'));
    await b.checkpoints.reverter.revert(files);
    assert.equal(b.read('f'), 'early\na\nb\nlate\n');
  });

  it('records nothing for a write that did not happen', async () => {
    const b = bed({ f: 'a\n' });
    b.unsaved.set(b.at('f'), Buffer.from('unsaved\n'));
    const finish = await b.checkpoints.begin([{ kind: 'write', path: b.at('f'), before: Buffer.from('unsaved\n') }]);
    assert.deepEqual(await finish(), { files: [], uncovered: [] });
  });

  it('covers file tools in ignored files, new folders, links and other places, and starts no git', async () => {
    const outside = scratchFolder({ o: 'o\n' });
    const b = bed({ '.gitignore': '.env\n', '.env': 'k\n' }, { git: () => assert.fail('git was wanted') });
    b.sh(`chmod 600 .env; ln -s ${join(outside, 'o')} link`);
    const before = b.tree();
    const sets = [await b.edit('.env', 'x'), await b.edit('new/deep/f', 'x'), await b.edit('link', 'x')];
    await b.checkpoints.reverter.revert(sets.flatMap((set) => set.files));
    assert.deepEqual([b.tree(), treeOf(outside)], [before, { o: 'o\n' }]);
    assert.equal(statSync(b.at('.env')).mode & 0o777, 0o600);
  });

  it('leaves a folder that the user has put in the place of a file', async () => {
    const b = bed();
    const { files } = await b.edit('f', 'x');
    b.sh('rm f; mkdir f; touch f/mine');
    assert.deepEqual(b.names((await b.checkpoints.reverter.revert(files)).conflicts), ['f']);
  });

  it("shows the agent's net change without the user's edits, before or after", async () => {
    const b = bed({ f: 'a\nb\nc\n', gone: 'x\n' });
    const sets = [await b.edit('f', 'A\nb\nc\n')];
    await b.save('f', 'A\nmine\nc\n');
    sets.push(await b.edit('f', 'A\nmine\nC\n'), await b.command('rm gone; printf "\\0" > bin'));
    await b.save('f', 'A\nmine\nC\nlater\n');
    const files = sets.flatMap((set) => set.files);
    assert.equal(
      await b.checkpoints.diff(files),
      '--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-a\n+A\n mine\n-c\n+C\n' +
        '--- a/gone\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n--- /dev/null\n+++ b/bin\nBinary files differ\n',
    );
    const [{ before, after }] = await b.checkpoints.reverter.remaining(files);
    assert.deepEqual([`${before.bytes}`, `${after.bytes}`], ['a\nmine\nc\nlater\n', 'A\nmine\nC\nlater\n']);
  });

  it('rebuilds any bytes from their hunks', () => {
    const bytes = fc.array(fc.constantFrom('a', 'b', '\n', '\r', '\0', '\xff\xfe'), { maxLength: 30 });
    const buffer = bytes.map((parts) => Buffer.from(parts.join(''), 'latin1'));
    const rebuilds = (from, to) => patched(from, hunksBetween(from, to)).equals(to);
    fc.assert(fc.property(buffer, buffer, rebuilds), { seed: 5, numRuns: 2000 });
  });

  // A file is six slots between fixed lines, and each edit fills one slot with none to two new lines.
  const edit = fc.record({
    by: fc.constantFrom('user', 'chosen', 'other'),
    file: fc.constantFrom('f', 'g'),
    slot: fc.nat(5),
    lines: fc.nat(2),
  });
  const play = async (edits, eol) => {
    const slots = () => Array.from({ length: 6 }, (_, slot) => `first ${slot}${eol}`);
    const text = (file) => file.map((content, slot) => `${content}fixed ${slot}${eol}`).join('');
    const [all, withoutChosen] = [0, 1].map(() => ({ f: slots(), g: slots() }));
    const b = bed({ f: text(all.f), g: text(all.g) });
    const chosen = [];
    for (const [index, { by, file, slot, lines }] of edits.entries()) {
      all[file][slot] = Array.from({ length: lines }, (_, line) => `${by} ${index}.${line}${eol}`).join('');
      if (by !== 'chosen') withoutChosen[file][slot] = all[file][slot];
      if (by === 'user') await b.save(file, text(all[file]));
      else chosen.push(...(await b.edit(file, text(all[file]))).files.filter(() => by === 'chosen'));
    }
    const before = b.tree();
    const reversal = await b.checkpoints.reverter.revert(chosen);
    return { b, before, reversal, ideal: { f: text(withoutChosen.f), g: text(withoutChosen.g) } };
  };
  const check = (edits, property) =>
    fc.assert(
      fc.asyncProperty(edits, fc.constantFrom('\n', '\r\n'), async (...args) => property(await play(...args))),
      {
        seed: 5,
        numRuns: 150,
      },
    );

  it('gives the files that would be there without the chosen edits, when nobody else touched their lines', () => {
    const ownSlots = edit.map((e) => ({ ...e, by: ['user', 'chosen', 'other'][e.slot % 3] }));
    return check(fc.array(ownSlots, { maxLength: 12 }), ({ b, reversal, ideal }) => {
      assert.deepEqual([reversal.conflicts, b.tree()], [[], ideal]);
    });
  });

  it("never loses anyone else's line, leaves conflicts untouched, and can always be undone", () =>
    check(fc.array(edit, { maxLength: 12 }), async ({ b, before, reversal }) => {
      for (const file of ['f', 'g']) {
        if (reversal.conflicts.includes(b.at(file))) assert.equal(b.read(file), before[file]);
        else assert.doesNotMatch(b.read(file), /chosen/);
        const lines = b.read(file).split('\n');
        for (const line of before[file].split('\n').filter((line) => !line.startsWith('chosen'))) {
          assert.equal(lines.filter((other) => other === line).length, 1, line);
        }
      }
      await b.checkpoints.reverter.revert(reversal.changes.files);
      assert.deepEqual(b.tree(), before);
    }));
});

describe('a new folder', () => {
  it('goes with the last of its files, though only the first made it', async () => {
    const b = bed();
    const changes = [await b.edit('new/a', 'a'), await b.edit('new/deep/b', 'b'), await b.edit('new/c', 'c')];
    await b.checkpoints.reverter.revert(changes.flatMap(({ files }) => files));
    assert.deepEqual(b.tree(), {});
  });
});

describe('a read-only blob', () => {
  it('is not replaced, which Windows would refuse', async () => {
    const folder = scratchFolder();
    const [objects, content] = [new Objects(folder, () => {}), { bytes: Buffer.from('a'), mode: '100644' }];
    const { blob } = await objects.put(content);
    const path = join(folder, blob.slice(0, 2), blob.slice(2));
    chmodSync(path, 0o444);
    const { ino } = statSync(path);
    await objects.put(content);
    assert.equal(statSync(path).ino, ino);
  });
});
