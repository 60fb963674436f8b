// Usage: driveAgent.ts AGENT, in a project. It is run with loopback as its only network.
// A scripted model breaks a test as it first answers, and mends that once the hook has sent it back.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const PROMPT = 'Tidy up halving.';
const SAID = 'Done.';
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
const message = { id: 'm', type: 'message', role: 'assistant', model: 'scripted', usage };

const STREAMS = [
  [
    /\/messages(\?|$)/,
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: SAID } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
    { type: 'message_stop' },
  ],
  [
    /\/responses$/,
    { type: 'response.created', response: { id: 'r' } },
    { type: 'response.output_item.done', item: { ...message, content: [{ type: 'output_text', text: SAID }] } },
    { type: 'response.completed', response: { id: 'r', usage } },
  ],
  [
    /streamGenerateContent/,
    { candidates: [{ content: { role: 'model', parts: [{ text: SAID }] }, finishReason: 'STOP' }] },
  ],
  [
    /\/chat\/completions$/,
    { id: 'c', choices: [{ index: 0, delta: { role: 'assistant', content: SAID }, finish_reason: null }] },
    { id: 'c', choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] },
  ],
];

const commandsFor = (url) => ({
  claude: [
    ['-p', PROMPT, '--output-format', 'stream-json', '--verbose'],
    { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'none' },
  ],
  codex: [
    [
      ...['exec', '--dangerously-bypass-hook-trust', '-m', 'scripted', '-c', 'model_provider=own'],
      ...['-c', `model_providers.own={name="own",base_url="${url}/v1",wire_api="responses"}`, PROMPT],
    ],
  ],
  gemini: [
    ['-m', 'gemini-2.5-flash', '-p', PROMPT],
    { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'none', GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  ],
  copilot: [
    ['-p', PROMPT, '--model', 'scripted'],
    { COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_OFFLINE: 'true', GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: 'true' },
  ],
});

async function main(agent) {
  const original = readFileSync('sums.js', 'utf8');
  const told = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [, ...events] = STREAMS.find(([path]) => path.test(request.url)) ?? [];
    if (events.length === 0) return void response.writeHead(404).end('{}');
    const reason = /\[Tickmark\][^"]*/.exec(body)?.[0];
    if (reason) told.push(reason);
    if (body.includes(PROMPT))
      writeFileSync('sums.js', original.replace('a / 2', told.length > 0 ? 'a * 0.5' : 'a / 3'));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [args, env] = commandsFor(`http://127.0.0.1:${server.address().port}`)[agent];
  const child = spawn(agent, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 150_000,
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  process.stdout.write(JSON.stringify({ code, told, printed: stdout + stderr }), () => process.exit(0));
}

main(process.argv[2]);
