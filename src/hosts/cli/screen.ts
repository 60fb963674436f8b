import { styleText } from 'node:util';
import { revealed } from '../../transcript/words';

export type Style = Parameters<typeof styleText>[0];
/** A text, and how it looks where there is colour. */
export type Span = string | [text: string, style: Style];

/** An output stream that knows where its line stands. Whatever is written stays text, and never steers the terminal. */
export class Screen {
  private midLine = false;
  private hasStatus = false;
  private readonly hasColour: boolean;

  constructor(private readonly stream: NodeJS.WriteStream) {
    // `hasColors` follows NO_COLOR.
    this.hasColour = stream.isTTY && stream.hasColors();
  }

  get isTerminal(): boolean {
    return this.stream.isTTY === true && process.env.TERM !== 'dumb';
  }

  /** Shows a last line that whatever is written next replaces. Only a terminal can do that. */
  status(text: string): void {
    this.clearStatus();
    if (!text || !this.isTerminal) return;
    // A line that wraps could not be taken back, and a character may be two columns wide.
    const columns = this.stream.columns || 80;
    this.endLine();
    this.write([text.slice(0, /[^\0-\u2e7f]/.test(text) ? columns / 2 - 1 : columns - 1), 'dim']);
    [this.hasStatus, this.midLine] = [true, false];
  }

  private clearStatus(): void {
    if (this.hasStatus) this.stream.write('\r\x1b[K');
    this.hasStatus = false;
  }

  /** Goes on from where the last text ended. */
  write(...spans: Span[]): void {
    this.clearStatus();
    let written = '';
    for (const span of spans) {
      const [raw, style] = typeof span === 'string' ? [span] : span;
      const text = revealed(raw.replaceAll('\r\n', '\n'));
      if (!text) continue;
      written += style && this.hasColour ? styleText(style, text, { validateStream: false }) : text;
      this.midLine = !text.endsWith('\n');
    }
    if (written) this.stream.write(written);
  }

  endLine(): void {
    if (this.midLine) this.write('\n');
  }

  line(...spans: Span[]): void {
    this.write(this.midLine ? '\n' : '', ...spans, '\n');
  }

  /** Lines under a call or a heading. */
  indented(text: string, style: Style = 'dim'): void {
    if (text.trim()) this.line([`    ${text.trimEnd().replaceAll('\n', '\n    ')}`, style]);
  }
}

export const out = new Screen(process.stdout);
export const err = new Screen(process.stderr);

export function complain(text: string): void {
  if (process.stdout.isTTY) out.endLine();
  err.line([text, 'yellow']);
}

/** A CI system takes `##[` anywhere in a line for the start of a command. */
export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value).replaceAll('##[', '#\\u0023[')}\n`);
}
