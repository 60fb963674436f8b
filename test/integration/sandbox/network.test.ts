import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { bash, complete, propose, verdict } from '../../support/plans';
import { scratchFolder, until } from '../../support/scratch';
import { afterTest, describeSandbox, job, sandboxed, server } from './support';

const SERVER = `require('node:http').createServer((_, r) => r.end('from inside')).listen(8123, process.argv[2]);`;
/** Through the proxy, though the host is a loopback one. */
const viaProxy = (url, flags = '') => `curl -sS --noproxy '' ${flags} ${url}`;
const waitForServer = 'until curl -s localhost:8123; do sleep 0.05; done';

async function unixServer(path) {
  const listening = createServer((_, response) => response.end('from the host')).listen(path);
  afterTest(() => listening.close());
  await once(listening, 'listening');
}

describeSandbox('the sandbox’s network', () => {
  it('reaches none of the host’s ports or sockets, also one that opens later, and has sockets of its own', async () => {
    const b = await sandboxed();
    const host = await server();
    const sockets = [join(b.home, 'a.sock'), join(b.root, 'b.sock'), join(scratchFolder(), 'c.sock')];
    const abstract = `tickmark-test-${process.pid}`;
    const [, devices] = await b.sh(
      'sleep 600 &',
      'grep -o "\\w*:" /proc/net/dev | grep -c "^\\(eth\\|en\\|wl\\)"; true',
    );
    await Promise.all([...sockets, `\0${abstract}`].map(unixServer));
    const own = `node -e "const net = require('net'); net.createServer((s) => s.end('own')).listen('/tmp/own.sock', () => net.connect('/tmp/own.sock').on('data', (d) => { console.log(String(d)); process.exit(); }))"`;
    const results = await b.sh(
      `curl -sS ${host.url}`,
      ...sockets.map((path) => `curl -sS --unix-socket ${path} http://localhost/`),
      `grep -c ${abstract} /proc/net/unix; true`,
      own,
    );
    assert.deepEqual([devices, ...results.splice(-2)], ['0\n[exit code 0]', '0\n[exit code 0]', 'own\n[exit code 0]']);
    for (const result of results) assert.match(result, /exit code 7.*own ports and sockets cannot be reached/s);
    assert.equal(host.requests.length, 0);
  });

  it('is closed to the reviewer, which runs unasked, even where the agent may reach a host', async () => {
    const host = await server();
    const settings = { 'sandbox.network': [new URL(host.url).host], 'review.enabled': true };
    const b = await sandboxed({ settings });
    const replies = [
      propose('Fetch'),
      bash(viaProxy(host.url)),
      complete(1),
      'Done.',
      bash(`touch a && ${viaProxy(host.url)}`),
    ];
    const { asks, results } = await b.run([...replies, verdict(true)], { plan: true });
    assert.deepEqual([asks.length, host.requests.length, b.has('a')], [1, 1, false]);
    assert.match(results.at(-1), /exit code 7/);
  });

  it('lets a job answer later commands and the user’s browser, also after a reopening, but no other conversation', async () => {
    const b = await sandboxed({ files: { 'server.js': SERVER } });
    const [, answer] = await b.sh(job('node server.js localhost'), waitForServer);
    assert.match(answer, /^from inside/);
    const { url } = await until(() => b.events('notice').find(({ url }) => url));
    assert.equal(await (await fetch(url)).text(), 'from inside');

    const { id } = b.session.conversation;
    b.sessions.startNew();
    assert.match((await b.sh('curl -s localhost:8123'))[0], /exit code 7/);
    b.sessions.switchTo(b.sessions.find(id));
    assert.match((await b.sh('curl -s localhost:8123'))[0], /^from inside/);
  });

  it('reaches only allowed hosts, names a refused one, and takes it once the user allows it', async () => {
    const [allowed, other] = [await server(), await server()];
    const b = await sandboxed({ settings: { 'sandbox.network': [`127.0.0.1:${allowed.port}`] } });
    const results = await b.sh(
      ...[allowed, other].flatMap(({ url }) => [viaProxy(url), viaProxy(url, '--proxytunnel')]),
    );
    const name = `127.0.0.1:${other.port}`;
    for (const result of results.slice(0, 2)) assert.equal(result, 'from the host\n[exit code 0]');
    for (const result of results.slice(2))
      assert.ok(result.includes(`The sandbox refused to connect to ${name}.`), result);
    assert.deepEqual([b.events('notice').map(({ host }) => host), other.requests.length], [[name], 0]);

    await b.runtime.rules.allowHost(name);
    assert.deepEqual(await b.sh(viaProxy(other.url)), ['from the host\n[exit code 0]']);
  });

  it('does not let a star cover this computer', async () => {
    const host = await server();
    const b = await sandboxed({ settings: { 'sandbox.network': ['*'] } });
    assert.match((await b.sh(viaProxy(`http://localhost:${host.port}`)))[0], /refused to connect to localhost/);
    assert.equal(host.requests.length, 0);
  });

  it('goes through the user’s proxy, whose password stays outside', async () => {
    const [target, seen] = [await server(), []];
    const note = ({ method, url, headers }) =>
      seen.push([method, url, atob(headers['proxy-authorization'].slice(6))].join(' '));
    const proxy = createServer((request, response) => note(request) && response.end('from the proxy'));
    proxy.on('connect', (request, client) => {
      note(request);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client
        .pipe(connect(target.port, '127.0.0.1'))
        .pipe(client)
        .on('error', () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => proxy.close());
    const address = `http://me:hunter2@127.0.0.1:${proxy.address().port}`;
    const env = { http_proxy: address, https_proxy: address, no_proxy: undefined, NO_PROXY: undefined };
    const b = await sandboxed({ env, settings: { 'sandbox.network': ['*.a.invalid'] } });
    const results = await b.sh(
      'curl -s http://x.a.invalid/p',
      'curl -sp http://x.a.invalid/',
      'curl -s http://xa.invalid/',
      'env | grep -c hunter2',
    );
    assert.deepEqual(
      results.map((text) => text.slice(0, 13)),
      ['from the prox', 'from the host', "Tickmark's sa", '0\n[exit code '],
    );
    assert.deepEqual(seen, ['GET http://x.a.invalid/p me:hunter2', 'CONNECT x.a.invalid:80 me:hunter2']);
  });
});
