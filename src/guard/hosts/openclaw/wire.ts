import { wrapMessage, wrapResult } from '../../boundaries.ts';

/** OpenClaw may cut a long text short, or add to its end, so a text is known by its beginning. */
const HEAD = 1200;
export const TIMESTAMP = /^\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] /;
const MAX_RUNS = 256;

export function headOf(text: string): string {
  return structuredClone(
    text
      .slice(0, 2 * HEAD)
      .replace(TIMESTAMP, '')
      .trim()
      .slice(0, HEAD),
  );
}

/** The texts that runs in progress have to wrap on their way to the model. Nothing that is stored changes. */
export class Wire {
  /** By run, then by head: the tool's name, or `undefined` for a stranger's message. */
  readonly #runs = new Map<string, Map<string, string | undefined>>();

  mark(run: string, text: string, tool?: string): void {
    const head = headOf(text);
    if (head === '') return;
    const marks = this.#runs.get(run) ?? new Map();
    this.#runs.delete(run);
    this.#runs.set(run, marks.set(head, tool));
    if (this.#runs.size > MAX_RUNS) this.end(this.#runs.keys().next().value!);
  }

  end(run: string): void {
    this.#runs.delete(run);
  }

  rewrite(text: string): string {
    if (this.#runs.size === 0) return text;
    const head = headOf(text);
    const heads = [head, ...Array.from(head.matchAll(/\n\nRuntime: /g), ({ index }) => head.slice(0, index))];
    for (const marks of this.#runs.values()) {
      const found = heads.find((candidate) => marks.has(candidate));
      if (found === undefined) continue;
      const tool = marks.get(found);
      return tool === undefined ? wrapMessage(text) : wrapResult(tool, text);
    }
    return text;
  }
}

/**
 * OpenClaw's only seam at the time of sending, for every provider, is a list of `text.replace(from, to)`.
 * A pattern with its own `Symbol.replace` turns that into a function of the text.
 */
export function asTransform(rewrite: (text: string) => string): { from: RegExp; to: string } {
  return { from: Object.assign(/(?!)/, { [Symbol.replace]: rewrite }), to: '' };
}
