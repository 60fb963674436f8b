import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/programs';

const folder = join(projectRoot, 'webview', 'styles');
const LITERAL_COLOUR =
  /#[\da-f]{3,8}\b|\b(?:rgba?|hsla?|oklch)\((?!from var)|[\s:,(](?:white|black|gr[ae]y|red|green|blue|yellow|orange)\b/i;

describe('the chat’s styles', () => {
  for (const name of readdirSync(folder).filter((one) => one.endsWith('.css'))) {
    it(`take every colour in ${name} from the theme`, () => {
      const declarations = readFileSync(join(folder, name), 'utf8').match(/:[^;{}]+;/g);
      assert.deepEqual(
        declarations.filter((one) => LITERAL_COLOUR.test(one)),
        [],
      );
    });
  }
});
