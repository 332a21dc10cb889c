import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isListed } from './source-proxy.ts';

test('no spelling of a path leaves a listed directory', () => {
  const part = fc.constantFrom('npm', 'private', '..', '.', '%2e%2e', '.%2E', '%252e%252e', '..;', '', '@a%2fb');
  const step = fc.tuple(fc.constantFrom('/', '\\', '%2f', '%5C', '%252f', '-'), part).map((pair) => pair.join(''));
  const staysInside = (steps) => {
    const url = new URL(`https://source.test/npm${steps.join('')}`);
    const decoded = decodeURIComponent(decodeURIComponent(url.pathname)).replaceAll(';', '');
    return (
      !isListed(url, ['https://source.test/npm']) || `${new URL(url.origin + decoded).pathname}/`.startsWith('/npm/')
    );
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 5 }), staysInside), { seed: 1, numRuns: 3000 });
  expect(isListed(new URL('https://source.test/npm/@a%2fb'), ['https://source.test/npm/'])).toBe(true);
});
