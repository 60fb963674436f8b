import { hunksBetween } from '../checkpoints/merge';
import type { Test } from './results';
import type { Tree } from './runners/runner';
import type { Change } from './types';

/** What the comparison needs to know of the files in which tests are written. */
export interface Sources {
  existedBefore(test: Test): boolean;
  existsNow(test: Test): boolean;
  /** Whether an old test's name is spelled out in its file, and not made from data. */
  isSpelledOut(test: Test): boolean;
  /** How near the change comes to an old test: 2 in its own lines, 1 in its file, otherwise 0. */
  nearness(test: Test): number;
  /** Whether the test shares a changed file with code, and cannot be taken out of it. */
  isInseparable(test: Test): boolean;
  /** Whether a file of the old tests was edited or deleted, other than the runner's configuration. */
  editsOldTests: boolean;
}

/** The test's name without its groups. */
export const ownName = ({ name, file }: Test): string =>
  (file.endsWith('.go') ? name : name.split(/ › |::|\.(?=test\w*$)/).at(-1)) ?? name;

/** Most runners give no line, so the name is looked up in the file. */
export function lineOf(test: Test, source: string): number | undefined {
  if (test.line !== undefined || !test.name) return test.line;
  const name = ownName(test);
  const word = /^\w*/.exec(name)?.[0];
  const forms = [...["'", '"', '`'].map((quote) => quote + name + quote), ` ${word}(`];
  const index = forms.map((form) => source.indexOf(form)).find((at) => at >= 0);
  return index === undefined ? undefined : source.slice(0, index).split('\n').length;
}

/** The index after a test's last line: where its doc comment ends, or where something new starts at its depth. */
function endOf(lines: readonly string[], first: number): number {
  const [, indent = '', comment] = /^(\s*)(\/\/)?/.exec(lines[first] ?? '') ?? [];
  const isOutside = comment ? /^(?!\s*\/\/)/ : new RegExp(String.raw`^\s{0,${indent.length}}[\w@#/]`);
  const end = lines.findIndex((line, index) => index > first && isOutside.test(line));
  return end < 0 ? lines.length : end;
}

/** The test's own text, if it can be found. */
export function bodyOf(test: Test, source: string): string | undefined {
  const [lines, line] = [source.split('\n'), lineOf(test, source)];
  // Some runners give the line of a decorator.
  const first = lines.findIndex((text, index) => line !== undefined && index >= line - 1 && !/^\s*@/.test(text));
  const name = /^[\w ]*/.exec(ownName(test))?.[0] ?? '';
  return lines[first]?.includes(name) ? lines.slice(first, endOf(lines, first)).join('\n') : undefined;
}

const CLOSING_LINE = /\n[ \t)};\r]*$/gm;

/** Tells whether a test has the same text in both trees. Undefined if it cannot be found in the new one. */
export function writtenAlike(oldTree: Tree, newTree: Tree): (test: Test) => boolean | undefined {
  const texts = new Map<string, string[]>();
  return (test) => {
    const both = texts.get(test.file) ?? [oldTree.read(test.file), newTree.read(test.file)];
    texts.set(test.file, both);
    if (both[0] === both[1]) return true;
    // The last test of a group takes in the group's closing brackets, until another is added after it.
    const [was, is] = both.map((source) =>
      bodyOf({ ...test, line: undefined }, source)
        ?.replace(CLOSING_LINE, '')
        .trim(),
    );
    return is === undefined ? undefined : was === is;
  };
}

export function nearnessIn(changes: readonly Change[], oldTests: readonly Test[]): (test: Test) => number {
  const nearness = new Map<string, number>();
  for (const { path, before, after } of changes) {
    const source = before?.bytes.toString() ?? '';
    const lines = source.split('\n');
    const hunks = hunksBetween(before?.bytes ?? Buffer.of(), after?.bytes ?? Buffer.of());
    for (const test of oldTests.filter(({ file }) => file === path)) {
      const first = (lineOf(test, source) ?? lines.length + 1) - 1;
      const last = endOf(lines, first);
      // A hunk that deletes the next test may take in this one's closing brackets, so only lines with words count.
      const isEdited = hunks.some(({ start, end }) =>
        lines.slice(Math.max(start, first), Math.min(end, last)).some((line) => /\w/.test(line)),
      );
      nearness.set(test.id, isEdited ? 2 : 1);
    }
  }
  return ({ id }) => nearness.get(id) ?? 0;
}

export function spelledOutIn(...trees: Tree[]): (test: Test) => boolean {
  return (test) => trees.some((tree) => tree.read(test.file).includes(ownName(test)));
}
