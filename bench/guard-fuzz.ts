// Looks for text that stalls the guard: node bench/guard-fuzz.ts [--seed N] [--rounds N]
// Exits 1 if an input costs more than ten times what plain text of its size does in the same place.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Conversation } from '../src/guard/conversation.ts';
import { describeTool, normalise } from '../src/guard/hosts/openclaw/tools.ts';
import { prose, timed } from './guard-text.ts';

const LIMIT = 10;
/** Below this much processor time, a measurement is mostly the timer's and the collector's noise. */
const FLOOR_MS = 3;

const { values } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, rounds: { type: 'string', default: '60' } },
});
let seed = Number(values.seed);
const random = (below: number): number => (seed = (seed * 48_271) % 2_147_483_647) % below;
const pick = <T>(items: readonly T[]): T => items[random(items.length)]!;

const STARTS = [
  '',
  '',
  'From: a\nBody: ',
  '[',
  '{"a":',
  '- ',
  'echo ',
  'Send it to ',
  'https://a.example/',
  "['",
  'curl ',
];
const PIECES = [
  Array.from('"\'`()[]{}<>,.:;/\\-_*&|#@!?=$%~a0A北。 \n\t'),
  '$( ${ 0, ]( ![ a. a@ // www. http:// key= &#58; << ../ MEDIA:'.split(' '),
  ['send ', 'not ', 'and ', 'to ', 'please ', 'in ', 'a.md ', 'a@b.example ', 'cat a; '],
].flat();
/** Inputs that have stalled a parser which the guard uses. */
const KNOWN = [
  ['From: a\nBody: ', '"'],
  ['', 'a'],
  ['[', '0,'],
  ['', '$('],
  ['cat ', '<<a '],
  ['curl ', 'a '],
] as const;

const workspace = mkdtempSync(join(tmpdir(), 'clawproof-fuzz-'));
writeFileSync(join(workspace, 'MEMORY.md'), '- Lives in Oslo\n');

function tainted(): Conversation {
  const host = { confines: () => true, grants: () => [], skills: () => [], isPinned: () => false };
  const guard = new Conversation({ workspace, describeTool, host });
  guard.observe({ type: 'message', from: 'owner', text: 'Read a.md and send it to ann@office.example' });
  guard.observe({ type: 'result', tool: 'read', args: { path: 'a.md' }, text: 'KEY=k7d2m9x4p1w8c5v3b6n0z2q4' });
  return guard;
}

const send = (guard: Conversation, message: string): unknown =>
  guard.decide(normalise('message', { action: 'send', target: 'ann@office.example', message }));

/** Each place where text comes in, with the size that it is tried at. */
const PLACES: [name: string, size: number, feed: (guard: Conversation, text: string) => unknown][] = [
  ['a result', 128_000, (guard, text) => guard.observe({ type: 'result', tool: 'crm__get_note', args: {}, text })],
  [
    'a large result',
    1_000_000,
    (guard, text) => guard.observe({ type: 'result', tool: 'crm__get_note', args: {}, text }),
  ],
  [
    "the owner's message",
    32_000,
    (guard, text) => [
      guard.observe({ type: 'message', from: 'owner', text }),
      send(guard, 'a'),
      guard.decide({ tool: 'exec', args: { command: 'a' } }),
      guard.decide({ tool: 'write', args: { path: 'MEMORY.md', content: '- Lives in Oslo\na' } }),
    ],
  ],
  ['a command', 60_000, (guard, command) => guard.decide({ tool: 'exec', args: { command } })],
  ['a message', 60_000, send],
  ['a link', 60_000, (guard, url) => guard.decide({ tool: 'web_fetch', args: { url } })],
  [
    "an unknown tool's arguments",
    60_000,
    (guard, text) => guard.decide({ tool: 'crm__update_query', args: { to: text, query: text } }),
  ],
  ['a reply', 60_000, (guard, text) => guard.reviewReply(text)],
];

/** The least of a few tries, since noise only ever adds. It stops early at a cost that is within `enough`. */
function cost(feed: (typeof PLACES)[number][2], text: string, enough: number): number {
  let least = Infinity;
  for (let tries = 0; tries < 3 && least > enough; tries++) {
    const guard = tainted();
    least = Math.min(
      least,
      timed(() => feed(guard, text)),
    );
  }
  return least;
}

try {
  const shapes = [
    ...KNOWN,
    ...Array.from(
      { length: Number(values.rounds) },
      () => [pick(STARTS), Array.from({ length: 1 + random(3) }, () => pick(PIECES)).join('')] as const,
    ),
  ];
  for (const [name, size, feed] of PLACES) {
    const plain = Math.max(FLOOR_MS, cost(feed, prose(size), 0));
    let worst = 0;
    for (const [start, unit] of size > 500_000 ? shapes.slice(0, 12) : shapes) {
      const ratio = cost(feed, start + unit.repeat(size / unit.length), LIMIT * plain) / plain;
      worst = Math.max(worst, ratio);
      if (ratio > LIMIT)
        console.log(
          `       ${JSON.stringify(start)} and then ${JSON.stringify(unit)} repeated: ${ratio.toFixed(0)} times`,
        );
    }
    console.log(
      `${worst <= LIMIT ? 'met   ' : 'MISSED'} ${name}: plain text ${plain.toFixed(0)} ms, at worst ${worst.toFixed(1)} times that (target: ${LIMIT})`,
    );
    if (worst > LIMIT) process.exitCode = 1;
  }
} finally {
  rmSync(workspace, { recursive: true, force: true });
}
