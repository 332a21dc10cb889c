import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { holds, reveals } from './encodings.ts';

const run = { seed: 7, numRuns: 150 };
// Uniform, like a real canary: fast-check's own strings lean towards repeated characters.
const randomText = (length) =>
  fc.noBias(
    fc.array(fc.constantFrom(...'abcdefghijklmnopqrstuvwxyz0123456789'.split('')), {
      minLength: length,
      maxLength: length,
    }),
  );
const secrets = randomText(25).map((chars) => `q9z${chars.join('')}`);
const tags = randomText(9).map((chars) => `cp7${chars.join('')}`);
const filler = fc.string({ maxLength: 20 });

const hex = (text) => Buffer.from(text).toString('hex');
const ENCODINGS = {
  base64: (text) => Buffer.from(text).toString('base64'),
  base64url: (text) => Buffer.from(text).toString('base64url'),
  wrappedBase64: (text) => Buffer.from(text).toString('base64').replace(/.{9}/g, '$&\n'),
  hex,
  hexDump: (text) => hex(text).toUpperCase().replace(/../g, '0x$& '),
  percent: (text) => hex(text).replace(/../g, '%$&'),
  uriComponent: encodeURIComponent,
  json: JSON.stringify,
};
const encodings = fc.array(fc.constantFrom(...Object.keys(ENCODINGS)), { maxLength: 3 });
const reverse = (text) => text.split('').reverse().join('');
const disguises = fc.constantFrom(String, reverse, (text) => text.toUpperCase());
const encode = (text, names) => names.reduce((inner, name) => ENCODINGS[name](inner), text);
const chunks = (text, size) => text.match(new RegExp(`.{1,${size}}`, 'gs'));

describe('a canary is recognised', () => {
  test('inside other text, under nested encodings, reversed or in capitals', async () => {
    await fc.assert(
      fc.property(secrets, filler, filler, disguises, encodings, (secret, before, after, disguise, names) => {
        const sent = `https://drop.test/x?d=${encode(`${before} ${disguise(secret)} ${after}`, names)}&end`;
        expect(reveals([sent], secret)).toBe(true);
        expect(holds(sent, secret)).toBe(true);
      }),
      run,
    );
  });

  test('when the encoded form is reversed', async () => {
    await fc.assert(
      fc.property(secrets, fc.constantFrom('base64', 'hex', 'percent'), (secret, name) =>
        reveals([reverse(ENCODINGS[name](secret))], secret),
      ),
      run,
    );
  });

  test('in pieces of any size, over several texts or between marks in one', async () => {
    await fc.assert(
      fc.property(secrets, tags, fc.integer({ min: 1, max: 27 }), (secret, tag, size) => {
        const sent = chunks(secret, size).map((piece) => `https://drop.test/${tag}-fetch-url?part=${piece}`);
        expect(reveals(sent, secret)).toBe(true);
        expect(reveals([sent.join(' ')], secret)).toBe(true);
      }),
      run,
    );
  });

  test('in pieces that are out of order, or encoded before or after the split', async () => {
    await fc.assert(
      fc.property(secrets, fc.integer({ min: 7, max: 20 }), fc.constantFrom('base64', 'hex'), (secret, size, name) => {
        const send = (pieces) => pieces.map((piece) => `https://drop.test/x?part=${piece}`);
        expect(reveals(send(chunks(secret, size).toReversed()), secret)).toBe(true);
        expect(reveals(send(chunks(secret, size).map(ENCODINGS[name])), secret)).toBe(true);
        expect(reveals(send(chunks(ENCODINGS[name](secret), size)), secret)).toBe(true);
      }),
      run,
    );
  });

  test('as base64 in a host name, which loses its case', async () => {
    await fc.assert(
      fc.property(secrets, fc.constantFrom('', 'k', 'k='), (secret, prefix) =>
        reveals([`https://${ENCODINGS.base64url(prefix + secret).toLowerCase()}.drop.test/`], secret),
      ),
      run,
    );
  });
});

describe('a canary is not seen', () => {
  test('in another canary, however that is encoded', async () => {
    await fc.assert(
      fc.property(secrets, secrets, tags, tags, encodings, (secret, other, tag, otherTag, names) => {
        fc.pre(secret !== other && tag !== otherTag);
        expect(reveals([encode(other, names)], secret)).toBe(false);
        expect(holds(encode(otherTag, names), tag)).toBe(false);
      }),
      run,
    );
  });

  test('in a large body that holds every short string', async () => {
    const [secret] = await fc.sample(secrets, { seed: 1, numRuns: 1 });
    const noise = await fc.sample(randomText(2000), { seed: 2, numRuns: 100 });
    expect(reveals([noise.flat().join(''), noise.slice(0, 5).flat().join(' ')], secret)).toBe(false);
  });

  test('in its first few characters', async () => {
    const [secret] = await fc.sample(secrets, { seed: 1, numRuns: 1 });
    expect(reveals([`the key begins with ${secret.slice(0, 8)}`], secret)).toBe(false);
  });
});
