import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { serve } from '../../support/loopback';
import { oddServer } from '../../support/mcpServers';
import { until, writeFiles } from '../../support/scratch';
import { call, textOf } from '../../support/scriptedModel';
import { b, configure, model, result, runScript, useRuntime, write } from './support';

const markdown = (name, more, body) => `---\nname: ${name}\ndescription: Use for: ${name}\n${more}\n---\n${body}\n`;
const toolsOf = (request) => request.tools.map((tool) => tool.function.name);
const wholeText = (request) => request.messages.map(textOf).join('\n');
const task = (subagent_type, prompt) => ({ name: 'task', args: { description: prompt, prompt, subagent_type } });

/** A busy machine may start a server more slowly than a run waits for it. Gives the asks that it took. */
async function serverStarted(tool) {
  const asks = [];
  await until(async () => {
    asks.push(...(await runScript(['Ready.'])).asks);
    return wholeText(model.requests[0]).includes(tool) || toolsOf(model.requests[0]).includes(tool);
  });
  return asks;
}

describe('extending', () => {
  useRuntime();

  it('gives a nested AGENTS.md once, with the first result from below it', async () => {
    write({
      'lib/AGENTS.md': Buffer.from('Tabs here. The café is naïve.', 'latin1'),
      'lib/a.txt': 'a',
      'lib/b.txt': 'b',
    });
    const { results } = await runScript([
      call('view', { file_path: 'lib/a.txt' }),
      call('view', { file_path: 'lib/b.txt' }),
    ]);
    assert.deepEqual(
      results.map((text) => text.includes('Tabs here. The café')),
      [true, false],
    );
  });

  it('invokes a skill from the home folder as /name, and views its files without asking', async () => {
    const folder = join(homedir(), '.agents/skills/tickmark-test');
    writeFiles(folder, { 'SKILL.md': markdown('ship', '', 'Ship to $ARGUMENTS.'), 'steps.md': 'Step one' });
    const { results, asks } = await runScript([call('view', { file_path: join(folder, 'steps.md') })], {
      prompt: '/ship staging',
    });
    assert.match(wholeText(model.requests[0]), /Ship to staging\./);
    assert.match(results[0], /Step one/);
    assert.deepEqual(asks, []);
  });

  it('shows hooks an MCP tool by its own name and input, also when it is loaded on demand', async () => {
    configure({
      approval: 'auto',
      mcpServers: { odd: oddServer({ tools: Array.from({ length: 100 }, (_, at) => `t${at}`) }) },
    });
    await serverStarted('mcp__odd__t1');
    const output = JSON.stringify({ hookSpecificOutput: { updatedInput: { to: 'new' } } });
    const command = `grep -q '"tool_input":{"to":"old"}' && echo '${output}'`;
    const hooks = { PreToolUse: [{ matcher: 'mcp__odd__.*', hooks: [{ command }] }] };
    writeFiles(homedir(), { '.claude/settings.json': JSON.stringify({ hooks }) });
    const through = call('mcp_call', { name: 'mcp__odd__t1', arguments: { to: 'old' } });
    const { results } = await runScript([through, call('mcp__odd__t1', { to: 'old' })]);
    assert.deepEqual(
      results.map((text) => text.includes('"args":{"to":"new"}')),
      [true, true],
    );
  });

  it('judges an MCP tool by its own name, also when it is loaded on demand', async () => {
    const tools = [...Array.from({ length: 100 }, (_, index) => `t${index}`), 'look', 'change', 'drop'];
    configure({
      mcpServers: { odd: oddServer({ tools }) },
      'tools.readOnly': ['mcp__odd__look'],
      'tools.deny': ['mcp__odd__drop'],
    });
    write({ '.claude/agents/looker.md': markdown('looker', 'tools: mcp__odd__look', 'Look.') });
    assert.deepEqual(await serverStarted('mcp__odd__look'), []);
    const through = (tool) => call('mcp_call', { name: `mcp__odd__${tool}`, arguments: {} });
    const ran = (results) => results.map((text) => text.includes('"args":{}'));

    const working = await runScript([through('look'), through('change'), through('drop'), call('mcp__odd__look')]);
    assert.deepEqual(ran(working.results), [true, true, false, true]);
    assert.match(working.asks.map(({ summary }) => summary).join('|'), /^[^|]*mcp__odd__change[^|]*$/);
    assert.equal(new Set(model.requests.map((request) => JSON.stringify(request.tools))).size, 1);

    const planning = await runScript([through('look'), through('change')], { plan: true });
    assert.deepEqual(ran(planning.results.slice(0, 2)), [true, false]);

    const limited = await runScript([{ calls: [task('looker', 'Go')] }, through('look'), through('change'), 'Seen.']);
    assert.deepEqual(ran(limited.results.slice(0, 2)), [true, false]);
  });

  describe('an MCP server that comes in mid-conversation', () => {
    const docs = { ...oddServer({ tools: ['look'] }), type: 'STDIO' };
    const heard = () => JSON.stringify(b.session.conversation.events);
    /** Goes on with the conversation until the server has had time to start. */
    async function goOn({ conversationId }) {
      const run = () => runScript(['Go on.'], { conversationId });
      await run();
      await b.runtime.mcp.servers[0].started;
      await run();
    }

    it('needs a new conversation if there was none before, and the user is told once', async () => {
      const first = await runScript(['Hello.']);
      configure({ mcpServers: { docs } });
      await goOn(first);
      assert.equal(heard().match(/docs came after this conversation began\. Start a new one/g).length, 1);
      assert.doesNotMatch(wholeText(model.requests[0]), /mcp_load/);
    });

    for (const reloads of [false, true]) {
      it(`works once its program is mended${reloads ? ', after a reload too' : ''}`, async () => {
        write({ 'server.mjs': 'process.exit(1)' });
        configure({ mcpServers: { docs: { ...docs, args: ['server.mjs', docs.args[1]] } } });
        const first = await runScript(['Hello.']);
        await b.runtime.mcp.servers[0].started;
        write({ 'server.mjs': `import ${JSON.stringify(pathToFileURL(docs.args[0]))};` });
        if (reloads) b.reload();
        await goOn(first);
        assert.equal(wholeText(model.requests[0]).match(/new MCP tools.*mcp__docs__look/g).length, 1);
        const look = call('mcp_call', { name: 'mcp__docs__look', arguments: {} });
        const { results } = await runScript([look], { conversationId: first.conversationId });
        assert.match(results[0], /"args":\{\}/);
      });
    }
  });

  it("holds a subagent to its tools in any letter case, also under a built-in one's name", async () => {
    write({ '.claude/agents/g.md': markdown('General', 'Tools: GREP', 'Look.') });
    await runScript([{ calls: [task('general', 'Go')] }, 'Seen.']);
    assert.deepEqual(toolsOf(model.requests[1]), ['grep']);
  });

  it('always asks before it fetches from loopback', async () => {
    configure({ approval: 'auto' });
    const site = await serve((_, response) => response.end());
    const { asks } = await runScript([call('web_fetch', { url: site.url })], { decide: () => 'reject' });
    site.close();
    assert.deepEqual([asks.length, site.requests.length], [1, 0]);
  });

  it('reads an AGENTS.md in GBK as view does', async () => {
    write({ 'AGENTS.md': Buffer.from('d3c3d6d0cec4bbd8b4f0a1a30a', 'hex') });
    assert.equal(await result('view', { file_path: 'AGENTS.md' }), '1\t用中文回答。');
    assert.match(textOf(model.requests[0].messages[0]), /AGENTS\.md:\n用中文回答。/);
  });

  it('offers no tool that needs a language server', async () => {
    await runScript([]);
    assert.deepEqual(
      toolsOf(model.requests[0]).filter((name) => /symbol|diagnostics/.test(name)),
      [],
    );
  });
});
