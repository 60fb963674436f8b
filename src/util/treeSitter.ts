import type { Parser, Tree } from '@vscode/tree-sitter-wasm';

/** The build copies these beside the bundle. */
export type Grammar = 'bash' | 'javascript' | 'typescript' | 'tsx' | 'python' | 'go';

const MAX_CHARS = 1_000_000;

let starting: Promise<{ treeSitter: typeof import('@vscode/tree-sitter-wasm'); folder: string }> | undefined;
const parsers = new Map<Grammar, Promise<Parser | undefined>>();

async function start(): NonNullable<typeof starting> {
  const { default: treeSitter } = await import('@vscode/tree-sitter-wasm');
  // The grammars lie beside the runtime's own file, in the package and in the build alike.
  let folder = '';
  await treeSitter.Parser.init({
    locateFile(file: string, scriptFolder: string) {
      folder = scriptFolder;
      return folder + file;
    },
  });
  return { treeSitter, folder };
}

async function load(grammar: Grammar): Promise<Parser> {
  starting ??= start();
  const { treeSitter, folder } = await starting;
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(`${folder}tree-sitter-${grammar}.wasm`));
}

/** The caller deletes the tree. Undefined for a source that is too long, and where the grammar does not load. */
export async function parse(grammar: Grammar, source: string): Promise<Tree | undefined> {
  const failed = (error: unknown): undefined =>
    void console.error(`Tickmark could not load ${grammar}'s grammar.`, error);
  if (!parsers.has(grammar)) parsers.set(grammar, load(grammar).catch(failed));
  return (source.length <= MAX_CHARS && (await parsers.get(grammar))?.parse(source)) || undefined;
}
