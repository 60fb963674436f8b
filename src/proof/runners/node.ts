import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { joined, type Runner, type Setup } from './runner';

function reporterFlags({ helpers, refusals }: Setup): string | undefined {
  // Before version 18.15, Node.js has no reporters.
  if (refusals.some((text) => text.includes('not allowed'))) return undefined;
  const reporter = pathToFileURL(join(helpers, 'node', 'nodeTestReporter.mjs'));
  return joined(
    ' ',
    `--test-reporter=${reporter} --test-reporter-destination=stdout`,
    // Node.js wants as many destinations as reporters. After a refusal, the second is for the project's own.
    refusals.length > 0 ? '' : '--test-reporter=spec',
    '--test-reporter-destination=stdout',
  );
}

/** node:test, jest, vitest and mocha, and the programs that start them. */
export const node: Runner = {
  env: (setup) => ({
    NODE_OPTIONS: joined(
      ' ',
      setup.env.NODE_OPTIONS,
      `--require ${JSON.stringify(join(setup.helpers, 'node', 'preload.cjs'))}`,
      reporterFlags(setup),
    ),
    // pnpm would install before a script, and stop a recursive run at the first package that fails.
    pnpm_config_verify_deps_before_run: 'false',
    npm_config_verify_deps_before_run: 'false',
    pnpm_config_bail: 'false',
    npm_config_bail: 'false',
    // A task whose result is in a cache does not run, and Turborepo would drop our variables.
    TURBO_FORCE: 'true',
    TURBO_ENV_MODE: 'loose',
    TURBO_DAEMON: 'false',
    NX_SKIP_NX_CACHE: 'true',
    NX_DAEMON: 'false',
  }),
  refusal: /ERR_INVALID_ARG_VALUE.*?--test-reporter|--test-reporter=? is not allowed in NODE_OPTIONS/,
};
