import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { Checkpoints } from '../../../src/checkpoints/checkpoints';
import { hunksBetween, patched } from '../../../src/checkpoints/merge';
import { CheckpointStore } from '../../../src/checkpoints/store';
import { Conversation } from '../../../src/conversation/conversation';
import { filesOf } from '../../../src/conversation/ledger';
import { undoPart } from '../../../src/conversation/undo';
import { Secrets } from '../../../src/policy/secrets';
import { configureGit } from '../../../src/util/git';
import { diskDocuments } from '../../../src/workspace/documents';
import { scratchFolder } from '../../support/scratch';

/** Every file, link and folder under `folder`, exactly, for comparing. */
export function treeOf(folder, prefix = '') {
  const tree = {};
  for (const name of fs.readdirSync(folder)) {
    const path = join(folder, name);
    const stats = fs.lstatSync(path);
    if (stats.isDirectory()) Object.assign(tree, { [`${prefix}${name}/`]: '' }, treeOf(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) tree[prefix + name] = `-> ${fs.readlinkSync(path)}`;
    else tree[prefix + name] = (stats.mode & 0o100 ? '(executable) ' : '') + fs.readFileSync(path, 'latin1');
  }
  return tree;
}

export function bytesUnder(folder) {
  const files = fs.readdirSync(folder, { recursive: true }).map((name) => fs.lstatSync(join(folder, name)));
  return files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}

/** A conversation on the workspace `b`, with its real log and no model. */
export function conversationIn(b, id = 'one') {
  const conversation = new Conversation(id, join(b.storage, 'conversations', id), new Secrets());
  const checkpoints = b.checkpointsOf(id);
  const record = (changes, stepId) => conversation.append({ type: 'changed', by: 'agent', stepId, ...changes });
  return {
    conversation,
    checkpoints,
    whileIdle: (work) => work(),
    record,
    startRun: () => conversation.append({ type: 'run_started', planning: false, resumed: false }).seq,
    edit: async (name, text, stepId) => record(await b.edit(name, text, checkpoints), stepId),
    command: async (command) => record(await b.command(command, checkpoints)),
    /** Reverts the hunk that `pick` chooses in the review of a file's changes. */
    async revertHunk(events, name, pick) {
      const files = filesOf(conversation.ledger.standing(events)).filter(({ path }) => path === b.at(name));
      const [difference] = await checkpoints.reverter.remaining(files);
      const hunks = hunksBetween(difference.before.bytes, difference.after.bytes);
      const picked = pick(hunks);
      const others = hunks.filter((hunk) => hunk !== picked);
      const before = { ...difference.after, bytes: patched(difference.before.bytes, others) };
      return undoPart(this, events, { ...difference, before });
    },
  };
}

/** A workspace with checkpoints. `unsaved` stands for the editor's dirty documents. */
export function bed(
  files = {},
  { root = scratchFolder(files), storage = scratchFolder(), roots, git, ...options } = {},
) {
  configureGit({ program: (folder) => (folder === root ? git?.() : undefined) });
  const unsaved = new Map();
  const documents = {
    read: async (path) => unsaved.get(path) ?? diskDocuments.read(path),
    async restore(path, bytes, permissions) {
      await diskDocuments.restore(path, bytes, permissions);
      unsaved.delete(path);
    },
  };
  const store = new CheckpointStore({ storage, documents, maxBytes: () => 2 ** 31, ...options });
  const checkpointsOf = (id, log) =>
    new Checkpoints(store, { roots: roots?.() ?? [root], cwd: root, trusted: true }, id, log);
  const checkpoints = checkpointsOf('one');
  const at = (name) => join(root, name);
  const identity = { GIT_AUTHOR_NAME: 'a', GIT_COMMITTER_NAME: 'a', EMAIL: 'a@example.com' };
  const env = { PATH: process.env.PATH, HOME: storage, ...identity };
  const sh = (command) => execFileSync('bash', ['-ec', command], { cwd: root, env, stdio: 'pipe' }).toString();
  const begin = (by = checkpoints, command = '') => by.begin([{ kind: 'command', command, cwd: root }]);
  return {
    root,
    storage,
    store,
    checkpointsOf,
    checkpoints,
    unsaved,
    at,
    sh,
    begin,
    tree: () => treeOf(root),
    read: (name) => fs.readFileSync(at(name), 'latin1'),
    names: (paths) => paths.map((path) => relative(root, path.path ?? path)).sort(),
    /** The user saves a file. */
    save: (name, text) => documents.restore(at(name), Buffer.from(text, 'latin1')),
    /** The agent runs a command. */
    async command(command, by) {
      const finish = await begin(by, command);
      sh(command);
      return finish();
    },
    /** The agent writes a file with a file tool. */
    async edit(name, text, by = checkpoints) {
      const finish = await by.begin([{ kind: 'write', path: at(name), before: await documents.read(at(name)) }]);
      await documents.restore(at(name), Buffer.from(text, 'latin1'));
      return finish();
    },
  };
}
