import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findSuite } from '../../../src/proof/findSuite';
import { prove } from '../../../src/proof/prove';
import { LISTS, proofResultSchema } from '../../../src/proof/types';
import { digest } from '../../../src/util/digest';
import { scratchFolder } from '../../support/scratch';
import { execWith } from './exec';

const contentOf = (text) => (text == null ? undefined : { bytes: Buffer.from(text), mode: '100644' });
const present = (files) => Object.fromEntries(Object.entries(files).filter(([, text]) => text !== null));

/** `change` gives each file's new text, a pair of texts to replace, or null to delete it. */
export function treesOf(old, change = {}, root = undefined) {
  const edited = ([name, edit]) => {
    if (!Array.isArray(edit)) return [name, edit];
    assert.ok(old[name].includes(edit[0]), `${name} has no ${edit[0]}`);
    return [name, old[name].replaceAll(edit[0], edit[1])];
  };
  const files = { ...old, ...Object.fromEntries(Object.entries(change).map(edited)) };
  root ??= scratchFolder(present(files));
  const differences = Object.keys(change).map((name) => ({
    path: join(root, name),
    before: contentOf(old[name]),
    after: contentOf(files[name]),
  }));
  const hash = async (reverted) => {
    const isOld = (name) => reverted.some(({ path }) => path === join(root, name));
    const texts = Object.keys(files).map((name) => [name, (isOld(name) ? old : files)[name]]);
    return digest(texts.filter(([, text]) => text != null).sort());
  };
  return { root, differences, hash, files };
}

/** A folder for PATH whose bubblewrap fails to start, as in many containers. */
function brokenBubblewrap() {
  const folder = scratchFolder({ bwrap: '#!/bin/sh\necho No permissions to create new namespace >&2; exit 1\n' });
  chmodSync(join(folder, 'bwrap'), 0o755);
  return folder;
}
const withoutBubblewrap = brokenBubblewrap();

/** Proves with a real shell. `path` comes first on PATH, and the result also has the `steps` that were announced. */
export async function proofOf(trees, { path = [], variables = {}, ...options } = {}) {
  const env = { ...process.env, ...variables, PATH: [...path, withoutBubblewrap, process.env.PATH].join(delimiter) };
  const steps = [];
  const result = await prove({
    trees,
    suite: options.suite ?? (await findSuite(trees)),
    timeoutSeconds: 120,
    cacheFolder: join(scratchFolder(), "the user's cache"),
    exec: execWith(env),
    env,
    signal: new AbortController().signal,
    onProgress: ({ text, done }) => done === 0 && steps.at(-1) !== text && steps.push(text),
    ...options,
  });
  proofResultSchema.parse(result);
  return { ...result, steps };
}

/** An `it` that starts the next two tests while this one runs, since a proof keeps only one core busy. */
export function overlappingIt() {
  const starts = [];
  return (title, work) => {
    let running;
    const next = starts.push(() => (running ??= work()));
    it(title, () => {
      const own = starts[next - 1]();
      // Each of them reports its own failure when its turn comes.
      if (!process.env.GREP) for (const start of starts.slice(next, next + 2)) start().catch(() => {});
      return own;
    });
  };
}

/** Each list must hold one label for each of the texts given for it, and nothing else. */
export function assertProof(result, verdict, lists = {}) {
  const message = JSON.stringify(result, null, 1);
  assert.equal(result.proof.verdict, verdict, message);
  for (const list of LISTS) {
    const [labels, expected] = [result.proof[list], lists[list] ?? []];
    const matches =
      labels.length === expected.length && expected.every((text) => labels.some((each) => each.includes(text)));
    assert.ok(matches, `${list} should be ${JSON.stringify(expected)}: ${message}`);
  }
}

const HEAD = "const { test } = require('node:test');\nconst assert = require('node:assert');\n";
export const nodeTest = (body) => `${HEAD}const math = require('../math');\n${body}\n`;

/** `adds` fails, because `add` subtracts, and `halves` passes. */
export const CALCULATOR = {
  'math.js': 'exports.add = (a, b) => a - b;\n\nexports.half = (n) => n / 2;\n',
  'test/math.test.js': nodeTest(
    "test('adds', () => assert.equal(math.add(2, 3), 5));\ntest('halves', () => assert.equal(math.half(8), 4));",
  ),
};
export const FIX = { 'math.js': ['a - b', 'a + b'] };
export const WORKING = { ...CALCULATOR, 'math.js': CALCULATOR['math.js'].replace('a - b', 'a + b') };
