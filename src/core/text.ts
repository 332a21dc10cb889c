// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out control and bidirectional characters, so that text cannot drive a terminal. Keeps newlines and tabs. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function truncate(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** Someone else's text as one short, printable line. */
export function oneLine(text: string, limit = 200): string {
  return truncate(printable(singleSpaced(text)), limit);
}

export function withoutPrefix(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

export function withoutSuffix(text: string, suffix: string): string {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}

/** The runs of a text between its white space. */
export function splitAtSpaces(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** With one space for each run of white space, and none at the ends. */
export function singleSpaced(text: string): string {
  return splitAtSpaces(text).join(' ');
}
