import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Output, plainText } from '../../../src/shell/output';

describe('command output', () => {
  const piece = fc.constantFrom(
    'a',
    'word ',
    '中',
    '😀',
    '\n',
    '\r',
    '\r\n',
    '\b',
    '\x1b[31m',
    '\x1b[2K\x1b[1G',
    '\x1b]0;t\x07',
    '\0',
  );
  const raw = fc.array(piece, { maxLength: 200, size: 'max' }).map((pieces) => pieces.join(''));
  function read(text, chunkSize, maxChars) {
    const output = new Output(maxChars, (line) => line);
    for (let at = 0; at < text.length; at += chunkSize) output.add(text.slice(at, at + chunkSize));
    return output.take();
  }

  it('is the same however it is split into reads', () => {
    fc.assert(
      fc.property(raw, fc.integer({ min: 1, max: 20 }), (text, size) =>
        assert.equal(read(text, size, 10_000), plainText(text)),
      ),
      { seed: 11 },
    );
  });

  it('stays within its bound, in whole characters', () => {
    fc.assert(
      fc.property(raw, fc.integer({ min: 6, max: 60 }), (text, maxChars) => {
        const clipped = read(text, 7, maxChars);
        assert.ok(clipped.length <= maxChars + 40 && clipped.isWellFormed());
      }),
      { seed: 12, numRuns: 500 },
    );
  });

  it('keeps only the last state of an endless progress line', () => {
    assert.equal(read(`${'\rworking'.repeat(100_000)}\rdone\n`, 4096, 1000), 'done\n');
  });
});
