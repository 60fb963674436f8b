// A call's output as Claude Code's hooks expect to see it, and what they give in its place.
import * as z from 'zod';
import type { Input, NamedCall } from '../../../agent/aliases';

/** The field's name, also as the libraries for writing hooks spell it. */
export const REPLACES_OUTPUT = /updated_?(mcp_?)?tool_?output/i;

export function responseOf({ name, input }: NamedCall, text: string): Input | Input[] {
  if (name === 'Bash') return { stdout: text, stderr: '', interrupted: false };
  if (name.startsWith('mcp__')) return [{ type: 'text', text }];
  const response = { filePath: input.file_path, success: true, content: text };
  if (name === 'Read') return { ...response, type: 'text', file: { filePath: input.file_path, content: text } };
  return name === 'WebFetch' ? { ...response, result: text } : response;
}

const blocks = z
  .array(z.union([z.string(), z.object({ text: z.string().optional() }).transform(({ text }) => text)]))
  .transform((texts) => texts.filter((text) => text !== undefined).join('\n'));
const words = z.union([z.string(), blocks]);
const fields = z.object({
  stdout: words.optional(),
  stderr: words.optional(),
  file: z.object({ content: words }).optional(),
  content: words.optional(),
  result: words.optional(),
  output: words.optional(),
  text: words.optional(),
});

/** The text in a hook's replacement for `original`. Undefined if it has no shape that holds any. */
export function replacementOf(given: unknown, original: string): string | undefined {
  const whole = words.safeParse(given);
  if (whole.success) return whole.data;
  const { stdout, stderr, file, content, result, output, text } = fields.safeParse(given).data ?? {};
  const printed =
    stdout === undefined && stderr === undefined ? undefined : [stdout, stderr].filter(Boolean).join('\n');
  const texts = [printed, file?.content, content, result, output, text].filter((each) => each !== undefined);
  // A response has the text in two fields, and a hook may know of only one.
  return texts.find((each) => each !== original) ?? texts[0];
}
