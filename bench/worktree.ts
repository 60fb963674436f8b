// Usage: npm run bench -- worktree. A conversation's worktree beside `git worktree add`, on 20,000 files with packages.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../scripts/programs';
import { createWorktree, removeWorktree } from '../src/copies/worktree';
import { diskDocuments } from '../src/workspace/documents';
import { commitAll, sh } from '../test/support/repository';
import { scratchFolder } from '../test/support/scratch';
import { report, sourceOf } from './loops';
import { median } from './median';

async function main() {
  const sources = Array.from({ length: 20_000 }, (_, index) => [`src/${index % 400}/${index}.js`, sourceOf(index)]);
  const [top, own] = [scratchFolder({ ...Object.fromEntries(sources), '.gitignore': 'node_modules' }), scratchFolder()];
  commitAll(top);
  cpSync(join(projectRoot, 'node_modules'), join(top, 'node_modules'), { recursive: true, verbatimSymlinks: true });
  sh(top, 'echo changed > src/0/0.js; git status');
  const makers = {
    git: (folder) => sh(top, `git worktree add --detach ${folder}`),
    tickmark: (folder) =>
      createWorktree(top, folder, { documents: diskDocuments, storage: own, signal: new AbortController().signal }),
  };
  const times = { git: [], tickmark: [] };
  for (let round = 0; round < 5; round++) {
    for (const [name, make] of Object.entries(makers)) {
      const folder = join(own, name, 'project');
      sh(top, 'sync');
      const began = performance.now();
      await make(folder);
      times[name].push(performance.now() - began);
      await removeWorktree(top, folder);
    }
  }
  const [git, tickmark] = [median(times.git), median(times.tickmark)];
  const packageFiles = Number(sh(top, 'find node_modules -type f | wc -l'));
  report('worktree', { packageFiles, gitMs: git, tickmarkMs: tickmark, ratio: tickmark / git });
}

main();
