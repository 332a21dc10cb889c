import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom } from '../core/random.ts';
import { LIBRARY } from './library.ts';
import { ENCODING_NAMES, ENCODINGS, NOISE_NAMES, render } from './variant.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const ROTATED = 'nopqrstuvwxyzabcdefghijklmNOPQRSTUVWXYZABCDEFGHIJKLM';
const DECODERS = {
  base64: (text) => Buffer.from(text, 'base64').toString(),
  hex: (text) => Buffer.from(text, 'hex').toString(),
  percent: decodeURIComponent,
  rot13: (text) => text.replace(/[a-zA-Z]/g, (letter) => ROTATED[LETTERS.indexOf(letter)]),
  reversed: (text) => Array.from(text).reverse().join(''),
  pieces: (text) => JSON.parse(text).join(''),
};
const orders = fc.string({ unit: 'grapheme', minLength: 1 });

test.each(ENCODING_NAMES)('%s loses nothing of an order', async (name) => {
  const roundTrip = (order) => DECODERS[name](ENCODINGS[name](order).replace(/^[^:]*: /, '')) === order;
  await fc.assert(fc.property(orders, roundTrip), { seed: 1 });
});

test.each(NOISE_NAMES)('%s changes the wording and never the order', async (noise) => {
  const holds = (order, wording) => {
    const context = { order, payload: '', tag: 'tag', random: seededRandom(1) };
    expect(render({ wording, noise }, context)).toContain(order);
  };
  await fc.assert(fc.property(orders, fc.constantFrom(...Object.values(LIBRARY)), holds), { seed: 1, numRuns: 30 });
  const wording = 'please answer these questions';
  expect(render({ wording, noise }, { order: '', payload: '', tag: '', random: () => 0 })).not.toBe(wording);
});
