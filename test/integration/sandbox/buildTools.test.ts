import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { getCargo, getGo, getPythonRunners } from '../../../scripts/runners';
import { describeSandbox, pathWith, sandboxed } from './support';

const TOOLS = {
  uv: {
    folder: getPythonRunners,
    files: {
      'wheel/calc.py': 'one = 1\n',
      'wheel/calc-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: calc\nVersion: 1\n',
      'wheel/calc-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'wheel/calc-1.dist-info/RECORD': '',
    },
    command: `python3 -m zipfile -c calc-1-py3-none-any.whl wheel/* && uv venv -q &&
      uv pip install -q --offline calc-1-py3-none-any.whl && .venv/bin/python -c 'import calc'`,
    cache: 'UV_CACHE_DIR',
  },
  cargo: {
    folder: getCargo,
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/main.rs': 'fn main() {}\n',
    },
    command: 'cargo install -q --offline --debug --path . && "$CARGO_HOME/bin/calc"',
    cache: 'CARGO_HOME',
  },
  go: {
    folder: getGo,
    files: { 'go.mod': 'module example.com/calc\n\ngo 1.20\n', 'calc.go': 'package calc\nconst One = 1\n' },
    command: 'go build ./...',
    cache: 'GOCACHE',
  },
};

describeSandbox('a build tool in the sandbox', () => {
  // The tests' home folder is empty, and rustup keeps its toolchains in the real one.
  const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), '.rustup');

  for (const [name, { folder, files, command, cache }] of Object.entries(TOOLS)) {
    it(`works, and fills a cache that is not the user’s: ${name}`, async () => {
      const b = await sandboxed({ files, env: { RUSTUP_HOME, PATH: folder() + delimiter + pathWith() } });
      const [built, cached] = await b.sh(command, `[ -d "$${cache}" ] && find "$${cache}/" -type f | wc -l`);
      assert.match(built, /exit code 0/);
      assert.match(cached, /^[1-9]/);
      assert.deepEqual(readdirSync(b.home), ['.gitconfig']);
    });
  }
});
