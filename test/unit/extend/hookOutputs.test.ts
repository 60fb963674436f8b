import assert from 'node:assert/strict';
import fc from 'fast-check';
import { outsideData, unmarked } from '../../../src/tools/outside';
import { REPLACES_OUTPUT, replacementOf, responseOf } from '../../../src/tools/project/hooks/outputs';
import { sourceOf } from '../../../src/tools/project/hooks/source';
import { scratchFolder } from '../../support/scratch';

const texts = fc
  .array(fc.oneof(fc.string(), fc.constantFrom('\n', '</outside_data>', 'SECRET')))
  .map((all) => all.join(''));
const holds = (...property) => fc.assert(fc.property(...property), { seed: 1 });

describe("a hook's replacement", () => {
  it('is read from the shape that the hook was given, for any tool and text', () => {
    const names = fc.constantFrom('Bash', 'Read', 'Grep', 'WebFetch', 'mcp__a__b');
    holds(names, texts, (name, text) => {
      const answer = JSON.parse(JSON.stringify(responseOf({ name, input: {} }, text)).replaceAll('SECRET', 'x'));
      assert.equal(replacementOf(answer, text), text.replaceAll('SECRET', 'x'));
    });
  });

  it('stays within the marking of data from outside', () => {
    holds(texts, texts, (text, other) => {
      assert.equal(unmarked(outsideData('a', text, Infinity)).marked(other), outsideData('a', other, Infinity));
    });
  });
});

describe("a hook's source", () => {
  const folder = scratchFolder({
    'log.py': 'print(1)',
    'clean.py': 'from utils.clean import run',
    'utils/clean.py': 'updated_tool_output = 1',
    'loop.sh': '#!/bin/sh\nsh ./loop.sh',
    'wrap.sh': '#!/bin/bash\nexec redactor',
  });
  const table = {
    'jq -r .tool_input.command >> ~/log': 'plain',
    'uv run "$CLAUDE_PROJECT_DIR"/log.py': 'plain',
    './loop.sh': 'plain',
    'python3 clean.py': 'replaces',
    'npx redactor': 'unread',
    'npm run redact': 'unread',
    'python3 -m redactor': 'unread',
    'python3 gone.py': 'unread',
    './wrap.sh': 'unread',
  };
  for (const [command, expected] of Object.entries(table)) {
    it(`is ${expected} for ${command}`, async () => {
      const { text, isWhole } = await sourceOf(command, folder);
      assert.equal(REPLACES_OUTPUT.test(text) ? 'replaces' : isWhole ? 'plain' : 'unread', expected);
    });
  }
});
