import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { mcpToolkit } from '../../extend/mcp/toolkit';
import { Memory } from '../../extend/memory';
import { projectToolkit } from '../../extend/projectToolkit';
import { findSkills } from '../../extend/skills';
import type { Places } from '../../extend/userFiles';
import { webToolkit } from '../../extend/web/toolkit';
import type { ToolkitFactory } from '../../tools/toolkit';
import type { Host } from '../host';
import { workspaceRoots } from '../workspace';
import { activateMcp } from './mcp';
import { searchService } from './search';

interface Extensions {
  project: ToolkitFactory;
  web: ToolkitFactory;
  mcp: ToolkitFactory;
  openMemory(): Promise<void>;
  showServers(): Promise<void>;
  /** The skills that the user can invoke as `/name`. */
  listSkills(): Promise<{ name: string; description: string }[]>;
}

function places(): Places {
  return { roots: vscode.workspace.isTrusted ? workspaceRoots() : [], home: homedir() };
}

export function activateExtend(host: Host): Extensions {
  const memory = new Memory(join(host.storage, 'memory.md'));
  const { hub, showServers } = activateMcp(host, places);
  return {
    project: () => projectToolkit(places, memory, host.secrets),
    web: () => webToolkit(() => searchService(host)),
    mcp: () => mcpToolkit(hub),
    showServers,
    async openMemory() {
      await memory.create();
      await vscode.window.showTextDocument(vscode.Uri.file(memory.file));
    },
    async listSkills() {
      const skills = await findSkills(places(), () => {});
      return skills.filter(({ forUser }) => forUser).map(({ name, description }) => ({ name, description }));
    },
  };
}
