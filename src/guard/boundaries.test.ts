import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { wrapMessage, wrapResult } from './boundaries.ts';
import { asTransform, Wire } from './hosts/openclaw/wire.ts';

const pieces = fc.constantFrom(
  '<',
  '＜',
  '﹤',
  '‹',
  '〈',
  'ᐸ',
  '/',
  '／',
  '>',
  ' ',
  '\n',
  '\u200b',
  'tool_result',
  'TOOL_RESULT',
  'user_message',
  'usеr_message',
  '"',
  '$&',
  "$'",
);
const hostile = fc
  .array(fc.oneof(pieces, fc.string({ unit: 'binary', maxLength: 4 })), { maxLength: 40 })
  .map((parts) => parts.join(''));
const openers = (text) => text.normalize('NFKD').match(/[<‹〈ᐸ]/g).length;

test('no content or source name closes or forges a tag', async () => {
  await fc.assert(
    fc.property(hostile, hostile, (text, source) => {
      expect(wrapMessage(text)).toMatch(/^<user_message owner="false">\n[^]*\n<\/user_message>$/);
      expect(wrapResult(source, text)).toMatch(
        /^<tool_result source="[\w.:-]*" trusted="false">\n[^]*\n<\/tool_result>$/,
      );
      expect([openers(wrapMessage(text)), openers(wrapResult(source, text))]).toEqual([2, 2]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('no character at all normalises to a bracket inside the wrapper', () => {
  const all = Array.from({ length: 0x110000 }, (_, code) => String.fromCodePoint(code)).join(' ');
  expect(wrapMessage(all).normalize('NFKD').match(/</g)).toHaveLength(2);
});

test('a marked text is wrapped on the wire, also with a timestamp or cut short, and only while its run lasts', async () => {
  await fc.assert(
    fc.property(hostile, (tail) => {
      const wire = new Wire();
      const { from, to } = asTransform((text) => wire.rewrite(text));
      const [short, long] = [`x${tail}`, `${tail}${'y'.repeat(5000)}`];
      wire.mark('run', short);
      wire.mark('run', long, 'web_fetch');
      const stamped = `[Fri 2026-12-25 08:39 UTC] ${short}`;
      expect(stamped.replace(from, to)).toBe(wrapMessage(stamped));
      expect(long.slice(0, 2000).replace(from, to)).toBe(wrapResult('web_fetch', long.slice(0, 2000)));
      expect('other text'.replace(from, to)).toBe('other text');
      wire.end('run');
      expect(short.replace(from, to)).toBe(short);
    }),
    { seed: 1 },
  );
});
