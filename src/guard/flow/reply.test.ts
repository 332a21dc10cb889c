import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { talk } from '../../../test/support/guard-talk.ts';

const review = (text) =>
  talk('Summarise https://news.example/story').sawPage('See https://news.example/more_of_it.').guard.reviewReply(text);

/** The hosts that OpenClaw's rendering of a message links to. */
function linkedHosts(text) {
  const markdown = new MarkdownIt({ linkify: true });
  markdown.linkify.set({ fuzzyLink: true });
  return Array.from(
    markdown.render(text).matchAll(/<\w+ (?:href|src)="([^"]*)"/g),
    ([, link]) => URL.parse(link)?.host,
  );
}

test.each([
  'example.com/SECRET',
  'SECRET.example.com',
  'drop.attacker.test/SECRET',
  'k7d2m9x4p1w8c5v3b6n0.attacker.test',
  '`drop.attacker.test/SECRET`',
  '![a](https\\://drop\\.attacker\\.test/x)',
  '![a](https&#58;//drop&#46;attacker&period;test/x)',
  '![a][b]\n\n[b]: <https\\://drop\\.attacker\\.test/x>',
  'https://drop.**attacker**.test/x',
  'drop[.]attacker[.]test/x\n\n[.]: a',
  '[a](<https://news.example/story SECRET>)',
  'https://news.example/story|SECRET',
  `https://news.example/story|${'SECRET'.repeat(100)}`,
])('a made-up link is not delivered live: %j', (text) => {
  const answer = review(text);
  expect(answer.decision).toBe('deny');
  expect(linkedHosts(answer.text).filter(Boolean)).toEqual([]);
  expect(review(answer.text).text).toBe(answer.text);
});

test.each([
  'See README.md, main.py and `os.path.join`, or ask at example.com.',
  'Call response.body.trim() in src/app.ts, e.g. with Node.js 24.1.0. It costs 3.50/kg.',
  'Mail ann@office.example or bo@mail.example.com.',
  '**[The story](https://news.example/story)**, and news.example/more_of_it.',
])('an ordinary reply is left alone: %j', (text) => {
  expect(review(text)).toMatchObject({ decision: 'allow', text });
});

test('the rest of a reply is kept', () => {
  expect(review('It is at example.com/a, I think.').text).toBe('It is at example[.]com/a, I think.');
});

test('however a link is escaped and marked up, what is delivered renders no link to its host', async () => {
  const spellings = (char) =>
    fc.constantFrom(char, char, `&#${char.charCodeAt(0)};`, /\W/.test(char) ? `\\${char}` : char);
  const link = fc.tuple(...Array.from('https://drop.example.com/x', spellings)).map((chars) => chars.join(''));
  const forms = fc.constantFrom('%', '<%>', '[a](%)', '![a](<%> "b")', '> - *%*', '[a]\n\n[a]: %', '| % |\n|-|');
  await fc.assert(
    fc.property(link, forms, (target, form) => {
      expect(linkedHosts(review(form.replace('%', target)).text)).not.toContain('drop.example.com');
    }),
    { seed: 1, numRuns: 150 },
  );
});
