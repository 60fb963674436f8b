import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until, writeFiles } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from '../agent/bed';

export const FIXTURE = join(__dirname, '../../fixtures/schedules-v1');
export const FILE = 'schedules/schedules.json';
export const YEARLY = '0 9 1 7 *';
export const add = (args) => call('schedule', { action: 'add', prompt: 'Check the build.', ...args });
export const task = (fields) => ({
  id: 'a',
  prompt: 'Check the build.',
  cron: YEARLY,
  timeZone: 'UTC',
  next: 1,
  ...fields,
});

export async function setUp(options) {
  const [asks, errors] = [[], []];
  const b = await bed({ ask: async (request) => void asks.push(request), ...options });
  const start = ({ schedules } = b.runtime) => {
    schedules.start({ locale: 'en', report: (error) => errors.push(error.message) });
    return schedules;
  };
  const stored = () => JSON.parse(readFileSync(join(b.storage, FILE), 'utf8')).schedules;
  return Object.assign(b, {
    asks,
    errors,
    start,
    stored,
    store: (...schedules) => writeFiles(b.storage, { [FILE]: JSON.stringify({ v: 1, schedules }) }),
    runs: () => (existsSync(b.sessions.folder) ? readdirSync(b.sessions.folder) : []),
    ended: () => until(() => stored()[0].last?.outcome),
  });
}
