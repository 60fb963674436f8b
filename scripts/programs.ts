import { exec, execFileSync, execSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { download } from './download';

const CODE_SERVER_VERSION = '4.114.0';

export const projectRoot = dirname(__dirname);
export const cacheFolder = process.env.TICKMARK_CACHE ?? join(homedir(), '.cache', 'tickmark');

export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const candidates = names.flatMap((name) => folders.flatMap((at) => suffixes.map((end) => join(at, name + end))));
  return candidates.find((candidate) => existsSync(candidate));
}

/** Undefined when there is no conda client to install with. */
function fromCondaForge(name: string, spec: string, program: string): string | undefined {
  const prefix = join(cacheFolder, name);
  const binary = join(prefix, 'bin', program);
  if (existsSync(binary)) return binary;
  const conda = onPath('micromamba', 'mamba', 'conda');
  if (!conda) return undefined;
  console.log(`Installing ${name} from conda-forge into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  execFileSync(conda, ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec], {
    stdio: 'inherit',
  });
  return binary;
}

export async function getCodeServer(): Promise<string> {
  const installed = fromCondaForge('code-server', `code-server=${CODE_SERVER_VERSION}`, 'code-server');
  if (installed) return installed;
  if (process.platform === 'win32') throw new Error('code-server does not run on Windows. Use WSL.');
  const system = process.platform === 'darwin' ? 'macos' : 'linux';
  const release = `code-server-${CODE_SERVER_VERSION}-${system}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const archive = await download(
    `https://github.com/coder/code-server/releases/download/v${CODE_SERVER_VERSION}/${release}.tar.gz`,
    cacheFolder,
  );
  const prefix = join(cacheFolder, 'code-server');
  mkdirSync(prefix, { recursive: true });
  execFileSync('tar', ['-xzf', archive, '-C', prefix, '--strip-components=1']);
  return join(prefix, 'bin', 'code-server');
}

export function getLlamaServer(): string {
  const spec = process.platform === 'linux' ? 'llama.cpp=*=cpu*' : 'llama.cpp';
  const server = onPath('llama-server') ?? fromCondaForge('llama.cpp', spec, 'llama-server');
  if (server) return server;
  throw new Error('llama-server is not on PATH, and there is no micromamba, mamba or conda to install it with.');
}

/** The headless shell is Chromium without its own window and services, which take a fifth of a browser test's work. */
export async function getChromium(): Promise<string> {
  const macChrome = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  const find = (): string | undefined =>
    onPath('chromium-headless-shell', 'chromium', 'google-chrome', 'chromium-browser') ??
    (existsSync(macChrome) ? macChrome : undefined);
  if (!find() && onPath('apt-get')) {
    console.log('Installing Chromium with apt-get');
    const apt = `${process.getuid?.() === 0 ? '' : 'sudo '}env DEBIAN_FRONTEND=noninteractive apt-get -qq`;
    const install = `${apt} install -y --no-install-recommends fonts-dejavu-core`;
    // Only Debian has the headless shell.
    await promisify(exec)(`${apt} update && (${install} chromium-headless-shell || ${install} chromium)`);
  }
  const browser = find();
  if (!browser) throw new Error('The tests need Chromium or Chrome on PATH, and there is no apt-get to install it.');
  return browser;
}

export function hasDisplay(): boolean {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY ?? process.env.WAYLAND_DISPLAY);
}

export function packageExtension(): string {
  execSync('npm run -s package', { cwd: projectRoot, stdio: ['ignore', 'ignore', 'inherit'] });
  return join(projectRoot, 'tickmark.vsix');
}
