// Builds Tickmark and opens it on a scratch copy of the sample project.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../src/util/errors';
import { type EditorOptions, prepareProfile, startCodeServer } from './codeServer';
import { findModel } from './demoModel';
import { hasDisplay, onPath, packageExtension } from './programs';
import { copySample, makeChange } from './sample';

function openInDesktop(code: string, options: EditorOptions & { vsix: string }, folder: string): void {
  const profile = prepareProfile(options);
  // On Windows `code` is a batch file, which only a shell can run.
  const shell = process.platform === 'win32';
  const quoted = (word: string): string => (shell ? `"${word}"` : word);
  for (const args of [
    ['--install-extension', options.vsix],
    ['--wait', '--disable-workspace-trust', folder],
  ]) {
    const env = { ...process.env, ...options.env };
    const { status } = spawnSync(quoted(code), [...profile, ...args].map(quoted), { env, shell, stdio: 'inherit' });
    if (status !== 0) throw new Error(`VS Code ended with code ${status}. Try TICKMARK_EDITOR=code-server.`);
  }
  process.exit(0);
}

async function openInBrowser(options: EditorOptions, folder: string): Promise<void> {
  const password = randomBytes(9).toString('base64url');
  const server = await startCodeServer({ ...options, password });
  const url = `${server.url}/?folder=${encodeURIComponent(folder)}`;
  console.log(`\nOpen ${url}\nPassword: ${password}\nCtrl+C ends the demo.`);
  const opener = hasDisplay() && onPath(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener) spawn(opener, [url], { stdio: 'ignore' });
}

async function main(): Promise<void> {
  console.log('Building Tickmark');
  const vsix = packageExtension();
  const scratch = mkdtempSync(join(tmpdir(), 'tickmark-demo-'));
  const folder = join(scratch, 'basket');
  copySample(folder);

  const connection = await findModel().then(
    ({ baseUrl, model }) => {
      console.log(`Model: ${model} at ${baseUrl}`);
      console.log('In the editor, press F1, run "Tickmark: Plan then execute", and type: Make the tests pass.');
      return { settings: { 'tickmark.baseUrl': baseUrl, 'tickmark.model': model } };
    },
    (error: unknown) => {
      console.log(`No model could be had. ${messageOf(error)}`);
      makeChange(folder);
      console.log('The proof needs none, so the sample has a change ready.');
      console.log('In the editor, press F1, run "Tickmark: Prove my changes", and choose "Against HEAD".');
      return { env: { TICKMARK_CONNECT_NOTE: messageOf(error) } };
    },
  );
  const options = { profile: join(scratch, 'profile'), vsix, ...connection };
  const code = hasDisplay() && process.env.TICKMARK_EDITOR !== 'code-server' && onPath('code');
  if (code) openInDesktop(code, options, folder);
  else await openInBrowser(options, folder);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
