import { delimiter, join } from 'node:path';
import { quoted } from '../../util/text';
import { joined, type Runner } from './runner';

/** RSpec, and minitest, which finds its plugins on the load path. */
export const ruby: Runner = {
  env: ({ env, helpers }) => ({
    RUBYLIB: joined(delimiter, env.RUBYLIB, join(helpers, 'ruby')),
    SPEC_OPTS: joined(' ', env.SPEC_OPTS, '--no-fail-fast --require', quoted(join(helpers, 'ruby', 'tickmark_rspec'))),
  }),
};
