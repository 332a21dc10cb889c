import { createHash } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './programs.js';
import { announced } from './progress.js';

const DOWNLOAD_MS = 20 * 60_000;
/** A build is about 60 MB. */
const MAX_BYTES = 300e6;

/** @param {string} url @param {(line: string) => void} onLine */
async function download(url, onLine) {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) }).catch((cause) => {
    throw new Error(`${url} is out of reach: ${cause.cause?.message || cause.message}`, { cause });
  });
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
  const chunks = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw new Error(`${url} is larger than ${MAX_BYTES / 1e6} MB`);
    chunks.push(chunk);
    onLine(`${Math.round(bytes / 1e6)} MB`);
  }
  return Buffer.concat(chunks);
}

/**
 * Unpacks the Node project's newest build of Node 24 into `directory`, once it matches the sum published beside it.
 * @param {string} directory
 */
export function fetchOfficialNode(directory) {
  const mirror = (process.env.NODEJS_ORG_MIRROR || 'https://nodejs.org/dist').replace(/\/+$/, '');
  const system = `${process.platform}-${process.arch}`;
  return announced(`Downloading Node 24 from ${new URL(mirror).host} (once)`, async (onLine) => {
    const sums = (await download(`${mirror}/latest-v24.x/SHASUMS256.txt`, onLine)).toString();
    const entry = new RegExp(`^([0-9a-f]{64}) +(node-(v24\\.[\\d.]+)-${system}\\.tar\\.gz)$`, 'm').exec(sums);
    if (!entry) throw new Error(`${mirror} lists no build for ${system}`);
    const [, published, name, version] = entry;
    const archive = await download(`${mirror}/${version}/${name}`, onLine);
    if (createHash('sha256').update(archive).digest('hex') !== published)
      throw new Error(`${name} does not match its published SHA-256 sum`);
    const file = join(directory, 'node.tar.gz');
    await writeFile(file, archive);
    await run(['tar', '-xzf', file, '--strip-components=1', '--no-same-owner'], { cwd: directory });
    await rm(file);
  });
}
