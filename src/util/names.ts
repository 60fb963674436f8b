// On Linux a file's name is any bytes. In a name that is not UTF-8, each byte above 127 stands here as a lone
// surrogate, as in Python, so that the file can be found again.
import { isUtf8 } from 'node:buffer';
import { readdir } from 'node:fs/promises';

const OFFSET = 0xdc00;
const RAW_BYTE = /([\udc80-\udcff])/u;

export const hasRawBytes = (path: string): boolean => RAW_BYTE.test(path);

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const names = bytes.toString('latin1').split('/');
  if (names.length > 1) return names.map((name) => nameOf(Buffer.from(name, 'latin1'))).join('/');
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 128 ? byte : OFFSET + byte)));
}

export function bytesOf(path: string): Buffer {
  const parts = path.split(RAW_BYTE);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - OFFSET) : Buffer.from(part))));
}

/** The path as the file system's functions need it. */
export const systemPath = (path: string): string | Buffer => (hasRawBytes(path) ? bytesOf(path) : path);

/** The names in a list whose entries end in NUL, as git prints them. */
export function namesInList(list: Buffer): string[] {
  if (isUtf8(list)) return list.toString().split('\0').filter(Boolean);
  const names = list.toString('latin1').split('\0').filter(Boolean);
  return names.map((name) => nameOf(Buffer.from(name, 'latin1')));
}

export const listOfNames = (names: readonly string[]): Buffer => bytesOf(names.map((name) => `${name}\0`).join(''));

export async function namesInFolder(folder: string): Promise<string[]> {
  // Reading names as bytes is much slower, and seldom needed.
  const names = await readdir(systemPath(folder));
  return names.some((name) => name.includes('\ufffd'))
    ? (await readdir(systemPath(folder), 'buffer')).map(nameOf)
    : names;
}
