import assert from 'node:assert/strict';
import { bash } from '../../support/plans';
import { call } from '../../support/scriptedModel';
import { bed as runtimeBed } from '../agent/bed';
import { bed } from './bed';

describe('an undo brings back permissions', () => {
  // [after what, the call, whether it is the very same file that comes back]
  const cases = [
    ['the delete tool', call('delete', { path: 'keys' })],
    ['rm', bash('rm -r keys')],
    ['a command that replaces the file', bash('echo new > draft; mv draft keys/deep/key')],
    ['the move tool', call('move', { from: 'keys', to: 'moved' }), true],
    ['mv', bash('mv keys moved'), true],
  ];
  for (const [what, change, isSameFile] of cases) {
    it(`after ${what}`, async () => {
      const files = { 'keys/deep/key': 'private\n', 'keys/run.sh': 'true\n' };
      const b = await runtimeBed({ files, settings: { 'proof.when': 'never' } });
      const { sh } = bed({}, { root: b.root });
      // Git does not report a chmod, and this one comes after the first snapshot.
      await b.run([bash('touch first')]);
      sh('chmod 750 keys; chmod 700 keys/deep keys/run.sh; chmod 600 keys/deep/key');
      const listing = () =>
        sh(`find . -printf '%p %m\\n' | sort; ${isSameFile ? 'find . -name key -exec stat -c %i%w {} +' : ''}`);
      const before = listing();
      const { conversationId } = await b.run([change]);
      assert.notEqual(listing(), before);
      assert.deepEqual([(await b.api.undo(conversationId)).conflicts, listing()], [[], before]);
    });
  }
});
