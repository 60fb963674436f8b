import { once } from 'node:events';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import type { Backend, BackendOptions } from './backend';
import type { Place } from './places';
import { portOf } from './servers';

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents") (global-name "com.apple.system.logger"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))`;

function rulesOf({ path, access }: Place): string[] {
  const [below, itself] = ['subpath', 'literal'].map((kind) => `(${kind} ${JSON.stringify(path)})`);
  // Without its folders' metadata, a path that is shown inside a hidden folder could not be resolved.
  if (access === 'hide') return [`(deny file-read-data file-read-xattr file-write* ${below})`];
  const readable = `(allow file-read-data file-read-xattr ${below})`;
  if (access === 'read' || access === 'discard') return [readable, `(deny file-write* ${below})`];
  const sockets = `(allow network-bind network-outbound (local unix-socket ${below}) (remote unix-socket ${below}))`;
  const pinned = dirname(path) === path ? [] : [`(deny file-write-unlink ${itself})`];
  return [readable, `(allow file-write* ${below})`, ...pinned, ...(access === 'private' ? [sockets] : [])];
}

/** The last rule that matches wins, as the last place does. */
export const profileOf = (places: readonly Place[]): string => [BASE, ...places.flatMap(rulesOf)].join('\n');

/** macOS has no mounts or networks for one process, so commands share the computer's loopback. */
export async function startSeatbelt({ caches }: BackendOptions): Promise<Backend> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  return {
    listener,
    proxyPort: portOf(listener),
    caches: caches(false),
    hasOverlays: false,
    ended: once(listener, 'close'),
    prefix(places, isOffline) {
      const noProxy = isOffline ? `\n(deny network-outbound (remote ip "localhost:${portOf(listener)}"))` : '';
      return ['/usr/bin/sandbox-exec', '-p', profileOf(places) + noProxy];
    },
    close: () => listener.close(),
  };
}
