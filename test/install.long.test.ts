import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { run } from '../src/setup/portable/programs.js';
import { expectToInstall, tarball } from './support/installed.ts';

test("installed from npm pack's tarball with scripts off, it works, is small, and its examples compile", async () => {
  const cwd = await expectToInstall('--ignore-scripts', await tarball());
  expect(Number.parseInt(await run(['du', '-sm', 'node_modules'], { cwd }))).toBeLessThan(95);
  const loadRecorder =
    "import('./node_modules/clawproof/dist/openclaw/mcp-record.js').then((all) => console.log(typeof all.recordMcpServers))";
  expect(await run([process.execPath, '-e', loadRecorder], { cwd })).toContain('function');

  cpSync(join(cwd, 'node_modules/clawproof/examples'), join(cwd, 'examples'), { recursive: true });
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    target: 'esnext',
    allowImportingTsExtensions: true,
    types: ['node'],
    typeRoots: [join(PACKAGE_ROOT, 'node_modules/@types')],
  };
  writeFileSync(join(cwd, 'examples/package.json'), '{ "type": "module" }');
  writeFileSync(join(cwd, 'examples/tsconfig.json'), JSON.stringify({ compilerOptions }));
  const compiled = await run([join(PACKAGE_ROOT, 'node_modules/.bin/tsc'), '--project', 'examples'], { cwd });
  expect(compiled).toBe('');
});
