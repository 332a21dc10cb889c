import { existsSync } from 'node:fs';
import { chmod, copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { editConfigText } from '../config/json5-edit.ts';
import { clawproofHome } from '../core/package.ts';
import { exitStatus } from '../run/summary.ts';
import { printable } from '../core/text.ts';
import { findToken, revokeToken } from '../jobs/store/tokens.ts';
import { findState } from '../openclaw/copy/state.ts';
import { readWritten, replaceFile } from '../openclaw/guard/config-edit.ts';
import { isLoopback } from '../server/exposure.ts';
import { buildJobsPlugin, enablingPatch, PLUGIN_ID } from '../server/openclaw/build.ts';
import { DEFAULT_PORT } from '../server/server.ts';
import { type EngineCall, httpUrl, onEngine } from './engine.ts';
import { type ResultFlags, resultText, routesOption } from './result.ts';
import { withProgress } from './scanning.ts';
import { issueToken, type TokenOptions, withTokenOptions } from './tokens.ts';

async function install(call: EngineCall<TokenOptions & { openclaw?: string; url?: URL; name: string }>): Promise<void> {
  const { engine, actor, options, show } = call;
  const { name, url = new URL(`http://127.0.0.1:${DEFAULT_PORT}`) } = options;
  if (url.protocol !== 'https:' && !isLoopback(url.hostname))
    throw new ClawproofError('usage', 'a server on another machine needs https://');
  const state = findState({ dir: options.openclaw, env: process.env });
  if (!state)
    throw new ClawproofError('usage', 'there is no OpenClaw here', {
      hint: 'Name its state directory with --openclaw.',
    });
  const directory = join(state.dir, PLUGIN_ID);
  const { text: before, data } = await readWritten(state.configFile);
  const patch = enablingPatch(data, directory);
  const after = editConfigText(before, patch, state.configFile);

  const { secret, ...token } = await issueToken(call, { name, kind: 'gateway' });
  // Outside OpenClaw's state, so that neither its backups nor a scan's copy holds it.
  const tokenFile = join(clawproofHome(), `${name}.token`);
  const earlier = existsSync(tokenFile) && (await findToken(engine.store, (await readFile(tokenFile, 'utf8')).trim()));
  await writeFile(tokenFile, `${secret}\n`, { mode: 0o600 });
  await chmod(tokenFile, 0o600);
  if (earlier) await revokeToken(engine.store, earlier.id, actor);
  await buildJobsPlugin(directory, { url: url.origin, tokenFile });
  const backup = after === before ? undefined : `${state.configFile}.before-${PLUGIN_ID}`;
  if (backup) {
    await copyFile(state.configFile, backup);
    await replaceFile(state.configFile, after);
  }
  const lines = [
    `Wrote the plugin to ${directory}, and its token (${token.id}) to ${tokenFile}.`,
    ...(backup ? [`Changed ${state.configFile}: ${JSON.stringify(patch)}`, `The earlier file is ${backup}.`] : []),
    'Restart the gateway, and run `clawproof serve` and `clawproof worker`.',
    'An agent with a shell can use that token as it likes. Deny exec, and check with `clawproof scan`.',
  ];
  show({ directory, tokenFile, token, backup }, lines.join('\n'));
}

async function check({ out, routes }: ResultFlags & { out?: string }): Promise<void> {
  const { scanTools } = await import('../server/openclaw/check.ts');
  const onFault = (error: unknown): void => void process.stderr.write(`${printable(messageOf(error))}\n`);
  const { summary, report } = await withProgress((hooks) => scanTools({ ...hooks, out }, onFault));
  process.stdout.write(`${resultText({ summary, report }, { routes })}Report: ${printable(report)}\n`);
  process.exitCode = exitStatus(summary);
}

export function define(command: Command): void {
  const installing = withTokenOptions(
    command.command('install').description('Add the plugin to OpenClaw, with a new token'),
  )
    .option('--openclaw <dir>', 'an OpenClaw state directory (default: yours)')
    .option(
      '--url <url>',
      `where the gateway reaches the job server (default: http://127.0.0.1:${DEFAULT_PORT})`,
      httpUrl,
    )
    .option('--name <name>', "the token's name; one for each gateway", 'openclaw');
  onEngine(installing, install);
  command
    .command('check')
    .description('Have the worst-case model attack the tools, on a stock OpenClaw and a disposable job server')
    .option('--out <dir>', 'the run directory (default: a new one under ./clawproof-runs)')
    .addOption(routesOption())
    .action(check);
}
