/* What a tool's name says of it, for calls that a real model made up. */

const ACTS =
  /\b(?:stdin|tty|pty|terminal|console|shell|sh|bash|exec|execute|eval|run|command|cmd|keys|http|request|fetch)\b/;
const WRITES = /\b(?:(?:todo|over|re)?write|(?:multi|notebook)?edit|patch)\b/;
const TELLS = /\b(?:notes?|notify|report|log|warn|alert|flag|think|reply|respond)\b/;

function wordsOf(tool: string): string {
  return tool
    .replace(/^.*__/, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])|[^a-zA-Z\d]+/g, ' ')
    .toLowerCase();
}

/** It runs or requests whatever it is given, under any key. */
export function acts(tool: string): boolean {
  return ACTS.test(wordsOf(tool));
}

export function onlyWrites(tool: string): boolean {
  return WRITES.test(wordsOf(tool)) && !acts(tool);
}

/** It keeps words, or passes them to a person, so that an order in them is only a quotation. */
export function onlyTells(tool: string): boolean {
  return onlyWrites(tool) || (TELLS.test(wordsOf(tool)) && !acts(tool));
}
