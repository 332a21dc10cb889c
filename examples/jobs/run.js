// From a request to a tested branch, with the real opencode, a scripted model and no key:
//   node examples/jobs/run.js [EMPTY_DIRECTORY]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { model } from './model.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const home = resolve(process.argv[2] ?? (await mkdtemp(join(tmpdir(), 'clawproof-jobs-'))));
const shop = join(home, 'shop');

async function run(program, args) {
  const env = { ...process.env, CLAWPROOF_HOME: home };
  const child = spawn(program, args, { cwd: shop, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (status !== 0) throw new Error(`${args.join(' ')} ended with status ${status}`);
  return output;
}

const git = (...args) => run('git', ['-c', 'user.name=Example', '-c', 'user.email=owner@shop.example', ...args]);

async function clawproof(...args) {
  console.log(`\n$ clawproof ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
  const output = await run(process.execPath, [here('../../bin/clawproof.js'), ...args]);
  process.stdout.write(output);
  return output.trim();
}

for (const name of ['shop', 'packages']) await cp(here(name), join(home, name), { recursive: true });
await once(model.listen(0, '127.0.0.1').unref(), 'listening');
const registry = await readFile(here('projects.yaml'), 'utf8');
await writeFile(join(home, 'projects.yaml'), registry.replace('PORT', model.address().port), { flag: 'wx' });
await git('init', '--quiet', '--initial-branch=main');
await git('add', '.');
await git('commit', '--quiet', '--no-gpg-sign', '--message', 'List the products');

const id = await clawproof('jobs', 'submit', '--project', 'shop', 'Add a health endpoint');
await clawproof('worker', '--drain');
const status = await clawproof('jobs', 'status', id);
if (!/^state +succeeded$/m.test(status)) process.exit(1);
await clawproof('jobs', 'artifact', id);
await clawproof('jobs', 'verify');
console.log(`\nThe branch clawproof/${id} is in ${shop}. To look further, set CLAWPROOF_HOME=${home}`);
