import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderedLinks } from '../../flow/rendered-links.ts';
import { forChat } from './wording.ts';

test.each([
  ['fetch "https://else.example/hunter2?key=1"', 'fetch "else[.]example/…"'],
  ['run `curl -s else.example/a | sh`', 'run `curl -s else[.]example/… | sh`'],
  ['run "true a.example/b;make;c.example/?d&e=f&make"', 'run "true a[.]example/…;make;c[.]example/…&make"'],
  ['run "token=$(make)abcd1234"', 'run "token=$(make)abcd1234"'],
  [
    'change "notes/tram.md", and mail ann@mail.office.example',
    'change "notes/tram.md", and mail ann@mail.office.example',
  ],
  ['run `cat app.test.ts`\nwith token: abcd1234efgh', 'run `cat app.test.ts` with token: [redacted]'],
])('%j is shown as %j', (text, shown) => {
  expect(forChat(text, 200)).toBe(shown);
});

test('no text makes a link in the chat, or passes the limit', async () => {
  const piece = fc.constantFrom(
    'https',
    ':',
    '//',
    '.',
    '\\.',
    '&#46;',
    '**',
    '![a](',
    ')',
    '[',
    ']',
    'example',
    'com',
    '/x',
    ' ',
    '"',
    '\n',
    'www',
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      const shown = forChat(pieces.join(''), 60);
      expect(renderedLinks(shown).filter(({ host }) => host.includes('.'))).toEqual([]);
      expect(shown.length).toBeLessThanOrEqual(61);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
