import { parseJson, valueAt } from '../../../core/json.ts';

/** The result of one of Codex's tools, whether it was called directly or from a script in code mode. */
export interface CodexResult {
  /** A command's output, or else the tool's own words. */
  text: string;
  /** Set once a command has ended. */
  exitCode?: number | undefined;
  /** Set while a command is still running. */
  session?: number | undefined;
  /** The script threw. */
  threw?: boolean | undefined;
  /** The text is, or begins with, what a script printed. A stranger may have written that. */
  isPrinted?: boolean | undefined;
}

const SCRIPT = /^Script (completed|failed)\nWall time[^\n]*\nOutput:\s*([^]*)$/;
const SCRIPT_ERROR = 'Script error:\n';
const COMMAND = /^((?:Chunk ID|Exit code): [^]*?)\nOutput:\n?([^]*)$/;

export function parseResult(result: string): CodexResult {
  const [, ending, inner = ''] = SCRIPT.exec(result) ?? [];
  if (ending === 'failed') {
    // The error follows whatever the script printed, which may imitate this heading.
    const isPrinted = inner.lastIndexOf(SCRIPT_ERROR) !== 0;
    return { text: isPrinted ? inner : inner.slice(SCRIPT_ERROR.length), threw: true, isPrinted };
  }
  if (ending) {
    const [text, exitCode, session] = ['output', 'exit_code', 'session_id'].map((key) =>
      valueAt(parseJson(inner), key),
    );
    if (typeof text !== 'string') return { text: inner, threw: false, isPrinted: true };
    const number = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
    return { text, exitCode: number(exitCode), session: number(session) };
  }
  const [, header = '', text = result] = COMMAND.exec(result) ?? [];
  const numberAfter = (words: string): number | undefined => {
    const digits = new RegExp(`^(?:${words}) (-?\\d+)`, 'm').exec(header)?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  return {
    text,
    exitCode: numberAfter('Process exited with code|Exit code:'),
    session: numberAfter('Process running with session ID'),
  };
}
