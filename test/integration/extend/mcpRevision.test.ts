import assert from 'node:assert/strict';
import { modernServer, serveModern } from '../../support/mcpServers';
import { until } from '../../support/scratch';
import { closeAll, closeLater, inside, mcpWindow } from './drive';

describe('an MCP server that takes only revision 2026-07-28', function () {
  this.timeout(90_000);
  afterEach(closeAll);

  for (const [transport, define] of Object.entries({
    stdio: async () => modernServer,
    HTTP: async () => ({ url: closeLater(await serveModern()).url }),
  })) {
    it(`gives results, asks questions and tells of changes, over ${transport}`, async () => {
      const window = mcpWindow({ servers: { new: await define() } });
      const run = await window.chat();
      assert.deepEqual(run.warnings, []);
      assert.match(window.host.logged, /revision 2026-07-28/);
      assert.match(run.prompt, /Be modern/);
      const weather = await run.call('mcp__new__weather', { region: 'north' });
      assert.equal(inside(weather), 'It is mild.\n{"region":"north","degrees":17}');

      const deploy = async (context) => JSON.parse(inside(await run.call('mcp__new__deploy', {}, context)));
      const { target, roots } = await deploy({ question: async () => 'live', output: assert.fail });
      assert.deepEqual(target, { action: 'accept', content: { stage: 'live' } });
      assert.ok(roots.roots[0].uri.endsWith(window.root));
      assert.deepEqual((await deploy()).target, { action: 'decline' });

      const stop = new AbortController();
      const hanging = run.call('mcp__new__hang', {}, { signal: stop.signal, output: () => stop.abort() });
      await assert.rejects(hanging, { name: 'AbortError' });

      const commands = async () => (await run.toolkit.commands()).map(({ name }) => name);
      assert.deepEqual(await commands(), ['mcp__new__review']);
      await run.call('mcp__new__grow', {});
      assert.match((await until(async () => (await run.toolkit.afterCall([]))[0])).text, /: mcp__new__grown$/);
      await until(async () => (await commands()).includes('mcp__new__grown'));
    });
  }

  it('gets the arguments that it asks for as headers', async () => {
    const server = closeLater(await serveModern());
    const run = await mcpWindow({ servers: { new: { url: server.url } } }).chat();
    await run.call('mcp__new__weather', { region: 'north' });
    assert.ok(server.requests.some(({ headers }) => headers['mcp-param-region'] === 'north'));
  });

  it('is reported by its own fault, and not by its refusal of the old revision', async () => {
    const fault = ({ headers }, response) => headers['mcp-method'] && response.writeHead(503).end();
    const run = await mcpWindow({ servers: { new: { url: closeLater(await serveModern(fault)).url } } }).chat();
    assert.match(run.warnings[0], /HTTP 503/);
  });

  it('fails a call when it dies in the middle', async () => {
    const server = await serveModern();
    const run = await mcpWindow({ servers: { new: { url: server.url } } }).chat();
    assert.match((await run.call('mcp__new__hang', {}, { output: server.close })).text, /stopped during the call/);
  });

  it('keeps its tools and resources when another of its lists fails', async () => {
    const lacks = ({ headers }, response) =>
      /prompts|templates/.test(headers['mcp-method']) && response.writeHead(404).end();
    const window = mcpWindow({ servers: { new: { url: closeLater(await serveModern(lacks)).url } } });
    const run = await window.chat();
    assert.deepEqual(await run.toolkit.commands(), []);
    assert.equal((await window.hub.servers[0].catalog.resources()).length, 5);
    assert.equal(window.host.logged.match(/Starting/g).length, 1);
  });
});
