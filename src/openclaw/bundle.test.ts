import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../test/support/guard-talk.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { bundlePlugin } from './bundle.ts';
import { buildGuardPlugin } from './guard/plugin.ts';

const node = (cwd, ...args) => execFileSync(process.execPath, args, { cwd, encoding: 'utf8' }).trim();
const fromPlugin = (directory, expression) =>
  node(directory, '--input-type=module', '-e', `import plugin from './index.js'; console.log(${expression})`);

test("a plugin and its programs hold their packages' packages, and leave OpenClaw's modules to the gateway", async () => {
  const source = folderWith({
    'plugin.ts': `import outer from 'outer';
      export const createPlugin = (settings: { word: string }) =>
        ({ word: outer(settings.word), sdk: () => import('openclaw/plugin-sdk/core') });`,
    'wrapper.ts': "import outer from 'outer'; console.log(outer('program'));",
    'node_modules/outer/index.js': "module.exports = (word) => require('inner') + word;",
    'node_modules/inner/index.js': "module.exports = require('path').sep;",
  });
  const directory = join(folderWith(), 'plugin é');
  await bundlePlugin(directory, {
    module: join(source, 'plugin'),
    settings: { word: '`${"</script>' },
    manifest: { id: 'sample' },
    programs: { wrapper: join(source, 'wrapper') },
  });
  expect(readdirSync(directory)).toEqual(['index.js', 'openclaw.plugin.json', 'package.json', 'wrapper.js']);
  expect(fromPlugin(directory, 'plugin.word')).toBe('/`${"</script>');
  expect(readFileSync(join(directory, 'index.js'), 'utf8')).toContain('import("openclaw/plugin-sdk/core")');
  expect(node(directory, 'wrapper.js')).toBe('/program');
});

test('the guard loads under plain Node, and names no path of the machine that built it', async () => {
  const directory = folderWith();
  await buildGuardPlugin({ directory });
  expect(fromPlugin(directory, 'plugin.id')).toBe('clawproof-guard');
  expect(readFileSync(join(directory, 'index.js'), 'utf8')).not.toContain(`${PACKAGE_ROOT}/`);
});
