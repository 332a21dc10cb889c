import { readFile } from 'node:fs/promises';
import { stripTypeScriptTypes } from 'node:module';

/** One of our own modules as JavaScript. In a clone it is TypeScript, which is stripped without Node's warning. */
export async function readScript(file: string): Promise<string> {
  const source = await readFile(file, 'utf8');
  if (!file.endsWith('.ts')) return source;
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = (): void => {};
  try {
    return stripTypeScriptTypes(source);
  } finally {
    process.emitWarning = emitWarning;
  }
}
