import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { configure, model, root, run, runScript, write } from '../support/host';
import { sendJson, serve } from '../support/loopback';
import { referenceServer } from '../support/mcpServers';
import { until } from '../support/scratch';
import { call, lastResults, textOf } from '../support/scriptedModel';

const markdown = (name, more, body) => `---\nname: ${name}\ndescription: Use for: ${name}\n${more}\n---\n${body}\n`;
const toolsOf = (request) => request.tools.map((tool) => tool.function.name);
const wholeText = (request) => request.messages.map(textOf).join('\n');
const task = (subagent_type, prompt) => ({ name: 'task', args: { description: prompt, prompt, subagent_type } });

/** Which of the heavy libraries the extension has read from its bundle, each known by a string that only it holds. */
function loadedLibraries() {
  const marks = {
    mcp: 'notifications/cancelled',
    yaml: 'YAMLParseError',
    readability: 'readability-page-1',
    turndown: 'x-turndown',
    linkedom: 'HTMLMarqueeElement',
  };
  const dist = join(process.env.PROJECT_ROOT, 'dist');
  const code = Object.keys(require.cache)
    .filter((file) => file.startsWith(dist))
    .map((file) => readFileSync(file, 'utf8'))
    .join();
  return Object.keys(marks).filter((name) => code.includes(marks[name]));
}

/** A busy machine may start a server more slowly than a run waits for it. Gives the asks that it took. */
async function serverStarted(tool) {
  const asks = [];
  await until(async () => {
    model.script('Ready.');
    asks.push(...(await run()).asks);
    return wholeText(model.requests[0]).includes(tool) || toolsOf(model.requests[0]).includes(tool);
  });
  return asks;
}

// Before any test, since a library stays loaded once one of them has used it.
let loadedByPlainRun;
before(async () => {
  write({ 'plain.txt': 'a' });
  await runScript([call('view', { file_path: 'plain.txt' })]);
  loadedByPlainRun = loadedLibraries();
  rmSync(join(root, 'plain.txt'));
});

describe('extending', () => {
  let site;
  before(async () => {
    site = await serve((request, response) => {
      if (request.url.includes('search'))
        return sendJson(response, { web: { results: [{ title: 'Found', url: site.url }] } });
      return response
        .writeHead(200, { 'content-type': 'text/html' })
        .end('<nav>Menu</nav><main><h1>Release notes</h1></main>');
    });
  });
  after(async () => {
    site.close();
    // A run is what stops the servers that are no longer configured.
    model.script('Done.');
    await run();
  });

  it('costs an unconfigured workspace no library, prompt or tool', async () => {
    assert.deepEqual(loadedByPlainRun, []);
    await runScript(['Hello.']);
    assert.deepEqual(
      toolsOf(model.requests[0])
        .filter((name) => /^(skill|web_|mcp|remember)/.test(name))
        .sort(),
      ['remember', 'web_fetch'],
    );
    assert.doesNotMatch(wholeText(model.requests[0]), /# (Skills|Memory|MCP|Project instructions)/);
  });

  it('follows AGENTS.md, loads a skill, runs two subagents side by side, calls an MCP server and fetches a page', async () => {
    write({
      'AGENTS.md': 'Sign off with "Over and out".',
      '.claude/skills/release/SKILL.md': markdown('release', '', 'Read the release notes first.'),
      '.claude/agents/critic.md': markdown('critic', 'tools: Read, Grep', 'You find fault.'),
      '.vscode/mcp.json': `// Ours\n${JSON.stringify({ servers: { everything: referenceServer } })}`,
    });
    const starts = await serverStarted('mcp__everything__get-sum');
    assert.equal(starts.length, 1);
    assert.match(starts[0].summary, /server-everything/);

    // Neither subagent is answered until both have asked, so one after the other would never end.
    const waiting = [];
    const subagent = async (request) => {
      waiting.push(request);
      await until(() => waiting.length === 2, 'both subagents');
      return wholeText(request).includes('You find fault.') ? 'Critic reporting.' : 'Explorer reporting.';
    };
    model.script(
      call('skill', { name: 'release' }),
      { calls: [task('critic', 'Judge it'), task('explore', 'Map it')] },
      subagent,
      subagent,
      call('mcp__everything__get-sum', { a: 2, b: 40 }),
      call('web_fetch', { url: site.url }),
      (request) => /Sign off with "(.*)"/.exec(textOf(request.messages[0]))?.[1] ?? 'No instructions',
    );
    const { outcome, answer, asks } = await run();
    assert.deepEqual([outcome, answer], ['done', 'Over and out']);
    assert.deepEqual(
      asks.map(({ kind }) => kind),
      ['tool', 'tool'],
    );

    const main = model.requests.filter((request) => !waiting.includes(request));
    assert.match(wholeText(main[0]), /- release: Use for: release/);
    assert.doesNotMatch(wholeText(main[0]), /Read the release notes first/);
    const results = main.slice(1).flatMap(lastResults);
    const expected = [
      /Read the release notes first/,
      /Critic reporting/,
      /Explorer reporting/,
      /outside_data.*\n.*is 42/,
      /outside_data.*\n# Release notes\n/,
    ];
    for (const [index, pattern] of expected.entries()) assert.match(results[index], pattern);
    const critic = waiting.find((request) => wholeText(request).includes('You find fault.'));
    assert.deepEqual(toolsOf(critic).sort(), ['grep', 'view']);
    assert.match(wholeText(critic), /Over and out/);
    assert.equal(loadedLibraries().length, 5);
  });

  it('remembers for later conversations, in a file that the user can open, but not while planning', async () => {
    await runScript([call('remember', { fact: 'Planned fact' })], { plan: true });
    await runScript([call('remember', { fact: 'Use pnpm' })]);
    await runScript([]);
    assert.match(textOf(model.requests[0].messages[0]), /- Use pnpm/);
    await vscode.commands.executeCommand('tickmark.openMemory');
    const { document } = vscode.window.activeTextEditor;
    assert.equal(document.getText(), '- Use pnpm\n');
    writeFileSync(document.fileName, '');
  });

  it('offers web_search once it has a key, and keeps the key to its own address', async () => {
    const offered = async () => (await runScript([])) && toolsOf(model.requests[0]).includes('web_search');
    await configure({ 'tickmark.webSearch.url': site.url, 'tickmark.webSearch.provider': 'brave' });
    assert.equal(await offered(), false);
    await vscode.commands.executeCommand('tickmark.setSearchKey', 'search-key-0123456789');
    assert.match((await runScript([call('web_search', { query: 'notes' })])).results[0], /1\. Found/);
    assert.equal(site.requests.at(-1).headers['x-subscription-token'], 'search-key-0123456789');
    await configure({ 'tickmark.webSearch.url': new URL(model.url).origin });
    assert.equal(await offered(), false);
  });
});
