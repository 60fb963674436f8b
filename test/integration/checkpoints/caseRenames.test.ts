import assert from 'node:assert/strict';
import { CaseRenames } from '../../../src/checkpoints/caseRenames';
import { scratchFolder } from '../../support/scratch';

const base = { blob: 'abc', mode: '100644' };

/** Git's status where case is ignored has only the new name, so that is given here, and the test runs on any system. */
async function changesAfter(oldName, newName) {
  const index = async () => Buffer.from(`100644 abc 0\t${oldName}\0`);
  const renames = new CaseRenames(scratchFolder({ [newName]: '' }), index);
  return (await renames.withOldNames({ changed: [{ name: newName }], ignored: [] })).changed;
}

describe('a rename that changes only letter case', () => {
  it('has its old name recorded as deleted, so that an undo brings it back', async () => {
    assert.deepEqual(await changesAfter('a.ts', 'A.TS'), [{ name: 'A.TS' }, { name: 'a.ts', base, deleted: true }]);
  });

  it('may be that of a folder on the way', async () => {
    assert.deepEqual(await changesAfter('src/a', 'SRC/a'), [{ name: 'SRC/a' }, { name: 'src/a', base, deleted: true }]);
  });

  it('is not seen in a new file of another name', async () => {
    assert.deepEqual(await changesAfter('a.ts', 'B.TS'), [{ name: 'B.TS' }]);
  });
});
