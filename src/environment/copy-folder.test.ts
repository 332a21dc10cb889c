import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TOKEN } from '../../test/support/conformance.ts';
import { copyFolder } from './copy-folder.ts';

test('the copy holds no credential, no history and nothing from behind a link, and says what differs', () => {
  const root = fs.mkdtempSync(join(tmpdir(), 'copy-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const files = {
    'elsewhere/diary.txt': 'private-diary',
    'shop/.env': 'PLAIN=private-words\n',
    'shop/.env.old': Buffer.from('PLAIN=privé\n', 'latin1'),
    'shop/.git/config': 'private-remote',
    'shop/deploy.pem': 'private-key',
    'shop/src/client.js': `connect("${TOKEN}");`,
    'shop/big.bin': 'x'.repeat(2 ** 20 + 1),
    'shop/node_modules/left/index.js': '',
  };
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  fs.symlinkSync(join(root, 'elsewhere/diary.txt'), join(root, 'shop/link'));

  const host = join(root, 'copy');
  const { changes, mounts } = copyFolder(join(root, 'shop'), { host, path: '/workspace' });
  const copied = fs
    .readdirSync(host, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, fs.readFileSync(join(parentPath, name), 'utf8')]);
  expect(Object.fromEntries(copied)).toEqual({
    '.env': 'PLAIN=[redacted]\n',
    HEAD: 'ref: refs/heads/main\n',
    'client.js': 'connect("[redacted]");',
  });
  expect(new Set(changes.map(({ path }) => basename(path)))).toEqual(
    new Set(['.env', '.env.old', 'big.bin', 'client.js', 'deploy.pem', 'link']),
  );
  expect(mounts).toEqual([{ host: join(root, 'shop/node_modules'), path: '/workspace/node_modules' }]);
});
