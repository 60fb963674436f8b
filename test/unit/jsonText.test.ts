import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { withItem, withoutItems } from '../../src/util/jsonText';

describe('an item that is added to a JSON file', () => {
  const theirs = fc.array(fc.constant({ hooks: [{ command: 'lint' }] }), { maxLength: 2 });
  const hooks = fc.record({ A: theirs, B: theirs, other: theirs }, { requiredKeys: [] });
  const file = fc.record({ before: fc.jsonValue({ maxDepth: 1 }), hooks, after: fc.string() }, { requiredKeys: [] });
  const styles = [
    (text) => text,
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => `// Ours.\n${text}\n\n`,
    (text) => text.replace(/^(\s*"(hooks|A|B)": ?)([{[])([}\]])/gm, '$1$3\n$4'),
    (text) => text.replace(/([}\]])(\n\s*[}\]])/g, '$1, // Last.$2'),
  ];

  it('is there, once, beside all the rest, and leaves the same bytes when it is taken out', () => {
    const property = fc.property(
      file,
      fc.constantFrom(0, 2, 4, '\t'),
      fc.constantFrom(...styles),
      (value, indent, style) => {
        const before = style(JSON.stringify(value, null, indent));
        const item = { hooks: [{ command: 'ours' }] };
        const text = withItem(withItem(before, ['hooks', 'A'], item), ['hooks', 'B'], item);
        const [old, errors] = [JSON.parse(JSON.stringify(value)), []];
        const added = Object.fromEntries(['A', 'B'].map((event) => [event, [...(old.hooks?.[event] ?? []), item]]));
        const parsed = JSON.parse(JSON.stringify(parse(text, errors, { allowTrailingComma: true })));
        assert.deepEqual([parsed.hooks, parsed.after, errors], [{ ...old.hooks, ...added }, old.after, []]);
        const without = (from, event) => withoutItems(from, ['hooks', event], (command) => command === 'ours');
        assert.equal(without(without(text, 'B'), 'A'), before);
      },
    );
    fc.assert(property, { seed: 29, numRuns: 1_000 });
  });
});
