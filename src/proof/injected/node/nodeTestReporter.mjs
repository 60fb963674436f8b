import { existsSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import reports from './report.cjs';

/** A file that checks things with no test of node:test is one test, judged by its exit status. */
function isPlainScript(file) {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return /\b(assert|throw|exit)/.test(text) && !/node:test|\b(test|it|describe|suite)\(|\bexports?\b/.test(text);
}

// biome-ignore lint/correctness/useYield: Node.js wants a generator, and this one writes to a file of its own.
export default async function* (events) {
  const titles = [];
  const printed = new Map();
  if (!process.env.TICKMARK_INSIDE) reports.open();
  for await (const { type, data } of events) {
    if (!data?.file || process.env.TICKMARK_INSIDE) continue;
    const file = data.file.startsWith('file:') ? fileURLToPath(data.file) : resolve(data.file);
    if (type === 'test:stderr') printed.set(file, ((printed.get(file) ?? '') + data.message).slice(-8000));
    if (type === 'test:start') titles[data.nesting] = data.name;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind } = data.details ?? {};
    const isFile = data.nesting === 0 && resolve(data.name) === file;
    const isScript = isFile && isPlainScript(file);
    const isGroup = !isScript && (isFile || kind === 'suite');
    // A file that exits early counts as one passing test, so files and suites are reported only when they fail.
    if (isGroup && (!error || data.todo || error.failureType === 'subtestsFailed')) continue;
    const names = isScript ? [`node ${basename(file)}`] : [...titles.slice(0, data.nesting), data.name];
    reports.report({
      file,
      name: isGroup ? '' : reports.nameOf(names),
      line: data.line,
      ms: data.details?.duration_ms,
      status: data.skip || data.todo || data.expectFailure ? 'skip' : error ? 'fail' : 'pass',
      output: error && ((isFile && printed.get(file)) || inspect(error.cause ?? error)),
    });
  }
}
