// Renews docs/images/prove.png: the installed command line on the sample, in the editor's terminal.
// Usage: npx tsx test/tour/prove.ts
import { delimiter, dirname, join } from 'node:path';
import { installCommandLine } from '../../scripts/commandLine';
import { packageExtension, projectRoot } from '../../scripts/programs';
import { copySample, makeChange } from '../../scripts/sample';
import { scratchFolder } from '../support/scratch';
import { isolatedEnvironment, openWorkbench } from '../support/workbench';

async function main() {
  packageExtension();
  const root = join(scratchFolder(), 'basket');
  copySample(root);
  makeChange(root);
  const path = [dirname(installCommandLine(scratchFolder())), process.env.PATH].join(delimiter);
  const bench = await openWorkbench({
    root,
    env: { ...isolatedEnvironment(scratchFolder({ '.bashrc': `PS1='$ ' PATH='${path}'` })), SHELL: '/bin/bash' },
    viewport: { width: 1250, height: 900 },
    settings: {
      'workbench.colorTheme': 'Dark Modern',
      'terminal.integrated.gpuAcceleration': 'off',
      'terminal.integrated.shellIntegration.enabled': false,
    },
  });
  try {
    const terminal = bench.page.locator('.terminal-wrapper.active');
    await bench.command('View: Toggle Primary Side Bar Visibility');
    await bench.command('Terminal: Create New Terminal');
    await terminal.getByText('$').waitFor();
    await bench.command('View: Toggle Maximized Panel');
    await terminal.click();
    await bench.page.keyboard.type('tickmark prove\n');
    const last = terminal.getByText(/lines · proof/);
    await last.waitFor();
    const [box, end] = [await terminal.boundingBox(), await last.boundingBox()];
    const clip = { x: box.x, y: box.y - 4, width: 1000, height: end.y + end.height + 4 - box.y };
    await bench.page.screenshot({ path: join(projectRoot, 'docs', 'images', 'prove.png'), clip });
    // The demo's other way to the same proof.
    await bench.command('Tickmark: Prove my changes');
    await bench.page.locator('.quick-input-list').getByText('Against HEAD', { exact: true }).click();
    await bench.chat.getByText(/^Proven: 1 test fixed/).waitFor();
    await bench.screenshot('demo-proof');
  } finally {
    await bench.close();
  }
}

main();
