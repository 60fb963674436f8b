import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ProcessTree } from '../../../src/shell/processTree';
import { findProgram } from '../../../src/util/programs';
import { scratchFolder } from '../../support/scratch';
import { pidsIn, STUBBORN_TREE, untilEnded } from '../../support/shellCases';
import { BASH } from './support';

describe("the watchdog for Windows, with stand-ins for Git Bash's ps and for taskkill", () => {
  it("ends every descendant that ps knows, by Windows' own id too", async () => {
    const root = scratchFolder();
    const tools = scratchFolder({
      // Windows' id is the process's own here, after a 7.
      ps: `#!/bin/sh\necho '  PID PPID PGID WINPID'\n${findProgram('ps', [])} -A -o pid= -o ppid= | while read -r a b; do echo "I $a $b $a 7$a"; done\n`,
      taskkill: `#!/bin/sh\necho "$@" > ${root}/killed\n`,
    });
    for (const name of ['ps', 'taskkill']) chmodSync(join(tools, name), 0o755);
    const env = { PATH: [tools, process.env.PATH].join(delimiter) };
    const tree = new ProcessTree({ bash: BASH, env }, `cd ${root}; ${STUBBORN_TREE}`, 'win32');
    const [orphan, ...pids] = (await pidsIn(root)).toReversed();
    // Git Bash has no sessions by which to find a process that has left both its parent and its group.
    process.kill(Number(orphan));
    await tree.end();
    await untilEnded(pids);
    const killed = readFileSync(join(root, 'killed'), 'utf8');
    for (const pid of [tree.root.pid, ...pids]) assert.match(killed, new RegExp(`^//T //F .*//PID 7${pid}\\b`));
    assert.doesNotMatch(killed, new RegExp(`7${process.pid}\\b`));
  });
});
