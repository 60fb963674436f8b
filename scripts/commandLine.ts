import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runInstaller } from './install';
import { projectRoot } from './programs';

/** Packs the command line and installs it in this empty folder, as a user would. Returns the program. */
export function installCommandLine(folder: string): string {
  const npm = (...args: string[]): void => runInstaller(projectRoot, 'npm', ...args);
  npm('pack', '--pack-destination', folder);
  const archives = readdirSync(folder).map((name) => join(folder, name));
  npm('install', '--global', '--prefix', folder, '--prefer-offline', '--no-audit', '--no-fund', ...archives);
  return join(folder, 'bin', 'tickmark');
}
