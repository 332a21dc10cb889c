import { printable } from '../core/text.ts';

/** HTML or XML that is safe as it stands. */
export interface Markup {
  readonly source: string;
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** Printable ASCII without `"`, `&`, `'`, `<` and `>`. */
const PLAIN = /^[ !#-%(-;=?-~]*$/;
const UNINDENTED = new WeakMap<TemplateStringsArray, string[]>();

/** A template in which every string stays text, in an element or in a quoted attribute. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  let unindented = UNINDENTED.get(parts);
  if (!unindented) UNINDENTED.set(parts, (unindented = parts.map((part) => part.replace(/\n\s+/g, '\n'))));
  return { source: unindented.reduce((source, part, index) => source + part + sourceOf(values[index]), '') };
}

function sourceOf(content: Content): string {
  if (content === false || content === undefined) return '';
  if (typeof content === 'string' && PLAIN.test(content)) return content;
  if (typeof content !== 'object') {
    return printable(String(content).toWellFormed())
      .replace(/[\ufffe\uffff]/g, '\ufffd')
      .replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
  }
  return Array.isArray(content) ? content.map(sourceOf).join('') : (content as Markup).source;
}
