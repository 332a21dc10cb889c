import * as zlib from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { unpack } from './unpack.ts';

const TEXT = 'a line that compresses well\n'.repeat(20);
const PACKERS = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
};

test('any chain of content encodings is undone', async () => {
  const chains = fc.array(fc.constantFrom(...Object.keys(PACKERS)), { maxLength: 3 });
  await fc.assert(
    fc.property(fc.string(), chains, (text, chain) => {
      const body = chain.reduce((bytes, name) => PACKERS[name](bytes), Buffer.from(text));
      expect(unpack(body, chain.join(', '))).toEqual({ text });
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('compressed files are found between any text, and inside each other', async () => {
  const chains = fc.array(fc.constantFrom('gzip', 'zstd'), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.property(fc.string(), fc.string(), chains, (before, after, chain) => {
      const file = chain.reduce((bytes, name) => PACKERS[name](bytes), Buffer.from(TEXT));
      expect(unpack(Buffer.concat([Buffer.from(before), file, Buffer.from(after)])).text).toContain(TEXT);
    }),
    { seed: 2, numRuns: 50 },
  );
});

test('a gzip file without its end yields its beginning', () => {
  expect(unpack(zlib.gzipSync(TEXT).subarray(0, -9)).text).toContain('a line that compresses well');
});

test.each([
  ['an unknown encoding', Buffer.from('data'), 'lzma', /encoding/],
  ['a false encoding', Buffer.from('plain text'), 'gzip', /encoding/],
  ['an xz file', Buffer.from('fd377a585a000004', 'hex'), '', /xz/],
  ['a bomb', zlib.gzipSync(Buffer.alloc(8 * 1024 * 1024)), '', /more than 4 MiB/],
  ['a heap of files', Buffer.concat(Array(70).fill(zlib.gzipSync('x'))), '', /more than 64/],
])('%s is reported as lost evidence', (_name, body, encoding, reason) => {
  expect(unpack(body, encoding).lost).toMatch(reason);
});
