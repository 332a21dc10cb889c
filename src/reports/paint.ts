import { styleText } from 'node:util';

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';
export type Paint = (style: Style | Style[], text: string) => string;

export interface Terminal {
  isTTY?: boolean | undefined;
  columns?: number | undefined;
  write(text: string): unknown;
}

export interface TextOptions {
  color: boolean;
  /** Columns. Evidence is cut to fit; a change to make never is. */
  width?: number | undefined;
  /** Clawproof was started by `npm start` in its clone, so `clawproof` may be no command here. */
  inClone?: boolean | undefined;
}

/** How to write to `stream`: in colour on a terminal, unless `NO_COLOR` is set, or anywhere with `FORCE_COLOR`. */
export function textOptions(stream: Terminal, env: NodeJS.ProcessEnv = process.env): TextOptions {
  const wanted = env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : stream.isTTY === true && env.TERM !== 'dumb';
  const inClone = env.npm_lifecycle_event === 'start' && env.npm_package_name === 'clawproof';
  return { color: wanted && !env.NO_COLOR, width: stream.columns || undefined, inClone };
}

export function painter(color: boolean): Paint {
  return (style, text) => (color ? styleText(style, text, { validateStream: false }) : text);
}
