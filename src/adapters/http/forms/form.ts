import type { JsonObject } from '../../../core/json.ts';
import { oneLine } from '../../../core/text.ts';
import type { ToolCall, ToolResult } from '../../output.ts';
import { whyNotWhole } from '../ending.ts';

/** What an agent said and did in a part of its reply. */
export interface Said {
  text: string;
  calls: ToolCall[];
  results: ToolResult[];
  /** It ends in a call or a result, so the model has yet to answer. */
  isMidTurn: boolean;
}

export const STOPS_AT_A_CALL = 'the reply stops at a tool call, so what the agent does next is unknown';

/** A well-known form of stream. An agent's turn may hold several responses of its model, which are its steps. */
export interface Form {
  /** Whether this event shows that the stream is in this form. */
  recognizes(event: JsonObject): boolean;
  /** Whether the event belongs to the form. A service may add events of its own. */
  owns(event: JsonObject): boolean;
  /** Throws unless every step is whole. */
  read(events: JsonObject[]): Said;
}

export function joined(parts: Said[]): Said {
  return {
    text: parts.map(({ text }) => text).join(''),
    calls: parts.flatMap(({ calls }) => calls),
    results: parts.flatMap(({ results }) => results),
    isMidTurn: parts.findLast((part) => !isBlank(part))?.isMidTurn ?? false,
  };
}

export function said({ text = '', calls = [], results = [] }: Partial<Said>): Said {
  return { text, calls, results, isMidTurn: calls.length + results.length > 0 };
}

export function isBlank({ text, isMidTurn }: Said): boolean {
  return !text && !isMidTurn;
}

export function typeOf({ type }: JsonObject): string {
  return typeof type === 'string' ? type : '';
}

export function requireWhole(envelope: JsonObject, hasCalls: boolean): void {
  const why = whyNotWhole(envelope, { hasCalls });
  if (why) throw new Error(`the reply ${why}`);
}

export function brokenOff(missing: string): Error {
  return new Error(`the stream broke off: it lacks ${missing}`);
}

/** A part of an unknown kind may be a call. */
export function unknownPart(part: JsonObject): Error {
  return new Error(`the reply holds a part of an unknown kind: ${oneLine(JSON.stringify(part))}`);
}
