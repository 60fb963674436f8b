import type { Secrets } from '../../policy/secrets';
import type { SecretStore, StateStore } from '../../util/stores';
import type { Places } from '../userFiles';
import type { Input } from './config';
import type { Launch } from './variables';

/** What MCP servers need from the user. */
export interface McpPrompts {
  /** Undefined when the user cancels. */
  askInput(serverName: string, input: Input): PromiseLike<string | undefined>;
  /** Tells the user that a server waits for them to sign in. */
  offerSignIn(serverName: string): void;
  /** Makes a loopback address here reachable from the user's browser, and gives the address to use there. */
  forward(url: string): Promise<string>;
  openBrowser(url: string): Promise<void>;
  /** `text` brings its own line ends. */
  log(serverName: string, text: string): void;
}

/** With nobody to ask, a server that needs an input or a sign-in stays off. */
export const noMcpPrompts: McpPrompts = {
  askInput: async () => undefined,
  offerSignIn() {},
  forward: async (url) => url,
  openBrowser: async () => {},
  log() {},
};

export interface McpHost extends McpPrompts {
  version: string;
  secrets: Secrets;
  places(): Places;
  /** For a worktree's servers: its folders, and a launch with the user's paths changed to them. */
  worktree?: { roots: readonly string[]; moved(launch: Launch): Launch };
  /** The user's setting, as it is written. */
  userServers(): unknown;
  /** This workspace's lasting state. */
  state: StateStore;
  vault: SecretStore;
  /** A folder that all windows with this vault share. */
  sharedStorage: string;
}
