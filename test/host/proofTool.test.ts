import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { configure, root, write } from '../support/host';
import { commitAll } from '../support/repository';
import { SUMS } from '../support/sums';

describe("the proof as a tool of the editor's own agent", () => {
  after(() => rmSync(join(root, '.git'), { recursive: true, force: true }));

  it('is listed, and names a broken test', async () => {
    write(SUMS);
    commitAll(root);
    write({ 'sums.js': SUMS['sums.js'].replace('a / 2', 'a / 3') });
    await configure({ 'tickmark.proof.suite': 'node --test' });
    assert.ok(vscode.lm.tools.some(({ name }) => name === 'tickmark_prove'));
    const { content } = await vscode.lm.invokeTool('tickmark_prove', { input: {}, toolInvocationToken: undefined });
    assert.match(content[0].value, /^Verdict: broken\n.*Broken: test\/half\.test\.js › halves/s);
  });
});
