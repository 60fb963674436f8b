import { bed } from '../agent/bed';

export const on = (matcher, command, more) => ({ matcher, hooks: [{ type: 'command', command, ...more }] });
export const settings = (hooks, more) => ({ '.claude/settings.json': JSON.stringify({ hooks, ...more }) });
export const hooked = (hooks, { files, ...more } = {}, open = bed) =>
  open({ files: { ...settings(hooks), ...files }, ...more });
export const prints = (json) => `echo '${JSON.stringify(json)}'`;
export const notices = (b) =>
  b
    .events('notice')
    .map(({ text }) => text)
    .join('\n');
