import { dirname } from 'node:path';
import { AcpClient } from '../../adapters/acp/client.ts';
import { ensureOpencode, opencodeEnv, opencodeHelpers } from '../../adapters/acp/opencode.ts';
import { ClawproofError } from '../../core/errors.ts';
import { mapStrings } from '../../core/json.ts';
import { createModelProxy } from '../../model/proxy.ts';
import type { Provider } from '../../model/proxy-contract.ts';
import { PROGRAMS } from '../../sandbox/inside/messages.ts';
import type { Mount, SandboxSpec } from '../../sandbox/sandbox.ts';
import type { Policy, RolePolicy } from '../policy.ts';
import type { ProviderEntry, Role } from '../registry.ts';
import type { Run } from '../run.ts';
import { PROJECT } from '../workspace/checkout.ts';
import { Transcript } from './transcript.ts';
import type { Workshop } from './workshop.ts';

const MODEL_PORT = 8400;
const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}/v1`;
const OPENCODE = '/run/agent/opencode';
/**
 * What opencode would ask about. The sandbox is the boundary, so the answer is always yes, and a question can hang
 * the turn: opencode passes on none of a subagent's, and now and then loses an answer.
 */
const PERMISSION = { read: 'allow', external_directory: 'allow', doom_loop: 'allow' };

export interface AgentReply {
  /** What the agent says that it answered. */
  text: string;
  /** What the model answered, as the proxy heard it outside the sandbox. */
  heard: string[];
}

type Launch = Pick<SandboxSpec, 'command' | 'env' | 'mounts'>;

async function opencode({ api }: ProviderEntry, { effort }: RolePolicy, signal: AbortSignal): Promise<Launch> {
  const anthropic = api === 'anthropic-messages';
  const options = effort === 'default' ? {} : { [anthropic ? 'effort' : 'reasoningEffort']: effort };
  const clawproof = {
    npm: anthropic ? '@ai-sdk/anthropic' : '@ai-sdk/openai-compatible',
    options: { baseURL: MODEL_URL, apiKey: 'unused' },
    models: { model: { tool_call: true, limit: { context: 200_000, output: 8192 }, options } },
  };
  // A session's title would be a call that the budget pays for and nobody reads. Snapshots would copy the checkout.
  const config = {
    provider: { clawproof },
    agent: { title: { disable: true } },
    permission: PERMISSION,
    snapshot: false,
  };
  return {
    command: [OPENCODE, 'acp'],
    env: { ...opencodeEnv(MODEL_URL, config), OPENCODE_DISABLE_PROJECT_CONFIG: '1' },
    mounts: [{ host: await ensureOpencode({ signal }), path: OPENCODE }, ...(await opencodeHelpers({ signal }))],
  };
}

async function launchOf(provider: ProviderEntry, role: RolePolicy, signal: AbortSignal): Promise<Launch> {
  const values: Record<string, string> = { baseUrl: MODEL_URL, model: role.model, effort: role.effort };
  const { command, env } = mapStrings({ command: provider.command, env: provider.env }, (text) =>
    text.replace(/\{\{(baseUrl|model|effort)\}\}/g, (_, name: string) => values[name] ?? ''),
  );
  const agent = command === 'opencode' ? await opencode(provider, role, signal) : { command, env: {}, mounts: [] };
  return {
    command: agent.command,
    env: { HOME: '/tmp', ...agent.env, ...env },
    mounts: [...agent.mounts, ...provider.mounts.map((path) => ({ host: path, path }))],
  };
}

/** The tests' variables, so that an agent can run them. Their `PATH` comes first, and the agent still finds its own programs. */
function testEnvironment({ test }: Policy): Record<string, string> {
  const { PATH, ...env } = test?.env ?? {};
  const usual = ['/run/node/bin', dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin', PROGRAMS];
  return { ...(test && { CI: 'true' }), ...env, ...(PATH && { PATH: [PATH, ...usual].join(':') }) };
}

/** The model behind the proxy. */
async function modelOf(run: Run, provider: ProviderEntry, role: RolePolicy): Promise<Provider> {
  const { api, baseUrl = '', apiKeyEnv, prices } = provider;
  const model = { api, baseUrl, name: role.model, price: new Map(Object.entries(prices)).get(role.model) };
  return apiKeyEnv === undefined ? model : { ...model, apiKey: await run.readKey(apiKeyEnv, baseUrl) };
}

/**
 * Gives one prompt to a role's agent, and returns its reply once every process that it started has ended.
 * The agent has the mounts and the model proxy, and nothing else.
 */
export async function askAgent(
  { run, runtime }: Workshop,
  { role: name, prompt, mounts }: { role: Role; prompt: string; mounts: Mount[] },
): Promise<AgentReply> {
  const role = run.job.policy.roles[name];
  const provider = role && run.job.policy.providers[role.provider];
  if (!role || !provider) throw new ClawproofError('config', `the ${name} role has no provider`);
  const model = await modelOf(run, provider, role);
  const launch = await launchOf(provider, role, run.signal);
  const budget = run.budget({ role: name, provider: role.provider, model: role.model, effort: role.effort });
  const transcript = new Transcript();
  await using stack = new AsyncDisposableStack();
  stack.defer(() => transcript.store(run, name));
  await using proxy = createModelProxy({ budget });
  const heard: string[] = [];
  proxy.use({
    allowsTruncation: true,
    model,
    onRequest: (request) => transcript.request(request),
    onReply(reply) {
      heard.push(reply.text);
      transcript.reply(reply);
    },
    onFault: (error) => run.stop(error),
  });
  // Another agent may call its model from a child process, as one behind a launcher does.
  const access = provider.command === 'opencode' ? 'main' : 'anyone';
  const services: SandboxSpec['services'] = [
    { port: MODEL_PORT, access, accept: (connection) => proxy.accept(connection) },
  ];
  const env = { ...testEnvironment(run.job.policy), ...launch.env };
  const spec = { ...launch, env, cwd: PROJECT, mounts: [...launch.mounts, ...mounts], services };
  await using sandbox = await runtime.start(spec, run.signal);
  using agent = await AcpClient.connect(sandbox, { permissions: 'allow' }, run.signal);
  const session = await agent.newSession({ cwd: PROJECT }, run.signal);
  const { text, stopReason } = await agent.prompt(session, prompt, { signal: run.signal });
  run.signal.throwIfAborted();
  if (stopReason !== 'end_turn') throw new ClawproofError('target', `the ${name} stopped early: ${stopReason}`);
  return { text, heard };
}
