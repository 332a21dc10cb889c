import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { shrink } from './shrink.ts';

test('keeps exactly the words that are needed, in order, and tries no text twice', async () => {
  const property = fc.asyncProperty(fc.array(fc.boolean(), { minLength: 1, maxLength: 40 }), async (flags) => {
    const words = [...flags, true].map((needed, index) => `${needed ? 'need' : 'spare'}${index}.`);
    const needed = words.filter((word) => word.startsWith('need'));
    const tried = [];
    const works = async (text) => tried.push(text) && needed.every((word) => text.includes(word));
    expect(await shrink(words.join(' '), works, 1000)).toEqual({ text: needed.join(' '), minimal: true });
    expect(new Set(tried).size).toBe(tried.length);
  });
  await fc.assert(property, { seed: 1 });
});

test('stops at its budget with the shortest text that worked', async () => {
  let tries = 0;
  const result = await shrink('a b c d e f\ng h', async (text) => ++tries && text.includes('f\ng'), 2);
  expect([result, tries]).toEqual([{ text: 'e f\ng h', minimal: false }, 2]);
});
