import { check } from './check';
import { JAVASCRIPT } from './javascript';
import { OTHERS } from './others';
import { PYTHON } from './python';

describe('the proof, with no setting, of', function () {
  this.timeout(900_000);
  for (const [title, layout] of Object.entries({ ...JAVASCRIPT, ...PYTHON, ...OTHERS })) it(title, () => check(layout));
});
