import { create, edit } from './plans';

/** `addFee` makes shipping cost 5, and nothing from 50. */
export const FEE = { 'fee.js': 'function fee(total) {\n  throw total;\n}\nexports.fee = fee;\n' };
export const addFee = edit('fee.js', 'throw total;', 'if (total >= 50) {\n    return 0;\n  }\n  return 5;');

export function testFees(...totals) {
  const head =
    "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst { fee } = require('./fee');";
  const tests = totals.map(
    (total) => `test('of ${total}', () => assert.equal(fee(${total}), ${total >= 50 ? 0 : 5}));`,
  );
  return create(`fee-${totals[0]}.test.js`, `${[head, ...tests].join('\n')}\n`);
}
