// Usage: npm run bench [-- NAME]. With no name it runs `cli` and then `agent`.
const known = [
  'cli',
  'agent',
  'proof',
  'hook',
  'worktree',
  'sandbox',
  'soak',
  'panel',
  'grep',
  'checkpoint',
  'modelRequests',
  'slowServer',
];
const [name] = process.argv.splice(2, 1);
if (name && !known.includes(name))
  throw new Error(`There is no benchmark "${name}". Choose from: ${known.join(', ')}.`);
if (name) require(`./${name}`);
else require('./cli').finished.then(() => require('./agent'));
