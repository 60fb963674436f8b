import { spawn } from 'node:child_process';
import { clipMiddle } from '../../../src/util/text';

/** A real `exec` on top of these variables. Each command gets a process group, which ends with it. */
export const execWith =
  (usual) =>
  (command, { cwd, env, timeoutSeconds, signal }) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const child = spawn('bash', ['--norc', '-c', command], {
        cwd,
        env: { ...usual, ...env },
        detached: true,
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text) => {
          output += text;
        });
      }
      const end = () => {
        try {
          process.kill(-child.pid, 'SIGKILL');
        } catch {}
      };
      const timer = setTimeout(end, timeoutSeconds * 1000);
      signal.addEventListener('abort', end);
      child.on('error', reject).on('exit', end);
      child.on('close', (exitCode) => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
        if (signal.aborted) reject(signal.reason);
        else resolve({ exitCode, output: clipMiddle(output, 8000) });
      });
    });
