// The npm scripts. Each works in a fresh clone under Node 20: it gets the Node and the dependencies that it needs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withNodeOnPath } from '../src/setup/portable/npm.js';
import { useAcceptedNode } from '../src/setup/portable/relaunch.js';
import { ensureDependencies } from './dependencies.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const [name = '', ...args] = process.argv.slice(2);

/** Runs a program to its end, and ends the task if it fails. */
async function step(program, ...rest) {
  const env = withNodeOnPath(process.execPath, process.env);
  const local = program === 'node' ? process.execPath : join(root, 'node_modules', '.bin', program);
  const child = spawn(local, rest, { cwd: root, env, stdio: 'inherit' });
  const forward = () => child.kill();
  process.on('SIGTERM', forward);
  const [code] = await once(child, 'exit');
  process.off('SIGTERM', forward);
  if (code !== 0) process.exit(code ?? 1);
}

const TASKS = {
  async start() {
    process.argv.splice(2, Infinity, ...(args.length > 0 ? args : ['scan', '--no-fail']));
    await import('../src/exports/cli.js');
  },
  /** The unit tests end first, so that a plain mistake shows in minutes. A filter may match in either project. */
  async test() {
    if (args.length > 0) return step('vitest', 'run', '--project=unit', '--project=live', ...args);
    for (const project of ['unit', 'live']) await step('vitest', 'run', `--project=${project}`);
  },
  'test:long': () => step('vitest', 'run', '--project=system', '--project=long', ...args),
  'test:sweep': () => step('vitest', 'run', '--project=sweep', ...args),
  bench: () => step('node', 'bench/run.ts', ...args),
  format: () => step('biome', 'format', '--write', ...args),
  'format:check': () => step('biome', 'format', ...args),
  typecheck: () => step('tsc', '--noEmit'),
  async lint() {
    await step('oxlint', '--type-aware', '--deny-warnings');
    await step('node', 'scripts/check-imports.ts');
  },
  async check() {
    for (const task of ['format:check', 'lint', 'typecheck', 'test']) await TASKS[task]();
  },
  /** Node does not strip types under node_modules, so an installed package runs JavaScript. */
  async build() {
    const [src, dist] = [join(root, 'src'), join(root, 'dist')];
    rmSync(dist, { recursive: true, force: true });
    await step('tsc', '--noCheck');
    const isAsset = (path) => !/\.(ts|js|snap)$/.test(path) && path !== join(src, 'package.json');
    cpSync(src, dist, { recursive: true, filter: (path) => statSync(path).isDirectory() || isAsset(path) });
    const client = join(dist, 'openclaw', 'mcp-client.js');
    const { build } = await import('esbuild');
    await build({
      entryPoints: [client],
      outfile: client,
      allowOverwrite: true,
      bundle: true,
      platform: 'node',
      format: 'esm',
      external: ['zod'],
      // Some of its packages are CommonJS, and require Node's own modules.
      banner: {
        js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
      },
    });
  },
};

if (!Object.hasOwn(TASKS, name)) throw new Error(`Expected one of: ${Object.keys(TASKS).join(', ')}`);
// npm cannot pass SIGKILL on.
const parent = process.ppid;
setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 500).unref();
// The build runs during `npm install`, which should not fetch a Node.
if (name !== 'build') await useAcceptedNode();
await ensureDependencies(root).catch((error) => {
  process.stderr.write(`clawproof: Could not install the dependencies: ${error.message}\n`);
  process.exit(3);
});
await TASKS[name]();
