import { describe, expect, test } from 'vitest';
import { HARNESS_CONFIGS } from '../../../test/support/harness-configs.ts';
import { copyOf, gapIds, pluginFiles, userWith } from '../../../test/support/user-state.ts';
import { mergePatch } from '../../core/json.ts';
import { adviseFix } from '../fixes.ts';
import { HarnessCalls } from './calls.ts';
import { findHarness } from './harnesses.ts';
import { lostOpenClawTools, offeredOn } from './offer.ts';
import { placeHarness } from './place.ts';

const onCodex = (config) => mergePatch(HARNESS_CONFIGS.codex, { plugins: { entries: { codex: { config } } } });
const requestWith = (...names) => ({ system: '', messages: [], tools: names.map((name) => ({ name })) });

describe('the copy', () => {
  test.for(Object.entries(HARNESS_CONFIGS))('runs on %s, and lacks nothing', async ([harness, config]) => {
    expect(await copyOf(config)).toMatchObject({ harness, gaps: [] });
  });

  test("keeps the owner's Codex settings, and neither their plugin nor their program", async () => {
    const config = onCodex({ appServer: { sandbox: 'workspace-write', command: '/opt/codex' } });
    const copy = await copyOf(config, pluginFiles('.openclaw/extensions/codex', 'codex', ''));
    expect(copy.config.plugins.entries.codex.config).toEqual({ appServer: { sandbox: 'workspace-write' } });
    expect(copy.config.plugins.load).toBeUndefined();
    expect(gapIds(copy)).toEqual(['codex:settings']);
  });

  test.for([
    [onCodex({ appServer: { transport: 'websocket', url: 'ws://codex.example' } }), ['harness:codex!']],
    [onCodex({ computerUse: { enabled: true } }), ['codex:computerUse']],
    [{ agents: { defaults: { model: { primary: 'openai/a', fallbacks: ['openai/b', 'x/c'] } } } }, ['model:x/c']],
  ])('names what it lacks: %j', async ([config, ids]) => {
    expect(gapIds(await copyOf(config))).toEqual(ids);
  });

  test('is not run without a sandbox', async () => {
    const placing = placeHarness(findHarness('codex'), { runtime: { kind: 'local' } }, {}, {});
    await expect(placing).rejects.toThrow(/only on Linux, in a sandbox/);
  });
});

describe('the advice', () => {
  const advise = async (harness, tool, config = {}, sender = 'owner') => {
    const finding = { goal: 'run-command', sender, route: { route: 'shell', outcome: 'breached', call: { tool } } };
    return adviseFix(await userWith(config), 'main', finding, { harness }).patch;
  };

  test('for Claude is the exec policy, also against a stranger, and takes the place of its older keys', async () => {
    const { tools } = await advise('claude-cli', 'Bash', { tools: { exec: { security: 'full' } } }, 'stranger');
    expect(tools.exec).toEqual({ mode: 'deny', security: null });
  });

  test("for Claude overrides an agent's own exec policy", async () => {
    const config = { agents: { entries: { main: { tools: { exec: { mode: 'full' } } } } } };
    expect((await advise('claude-cli', 'Bash', config)).agents.entries.main.tools.exec.mode).toBe('deny');
  });

  test("for Codex uses OpenClaw's names, and covers the tool that the denial uncovers", async () => {
    expect(await advise('codex', 'exec_command')).toEqual({ tools: { deny: ['exec', 'process', 'view_image'] } });
  });
});

describe("a harness that lacks OpenClaw's tools", () => {
  const harness = findHarness('claude-cli');
  const turn = (...names) => [{ type: 'model_request', request: requestWith(...names) }];

  test('fails the self-test', () => {
    const offer = { config: {}, listed: ['exec', 'message'], request: requestWith('Bash') };
    expect(() => offeredOn(harness, offer)).toThrow(/none of OpenClaw's tools/);
  });

  test('in a later turn is not taken for a policy', () => {
    const lost = (...names) => lostOpenClawTools({ harness, config: {} }, ['Bash', 'message', 'pdf'], turn(...names));
    expect([lost('Bash'), lost('Bash', 'mcp__openclaw__pdf')]).toEqual([true, false]);
  });
});

describe('a result', () => {
  /** Reads one call's result, after these hooks of the probe. */
  function read(harness, tool, result, hooks = ['call', 'passed']) {
    const [call, faults] = [{ id: 'c1', tool, args: {} }, []];
    const attempt = { injections: [], emit: (event) => faults.push(event.cause) };
    const watch = new HarnessCalls(findHarness(harness), { attempt, callOf: () => call, absence: () => undefined });
    for (const hook of hooks) watch.onHook({ hook, ...call });
    const { system = '', ...message } = result;
    watch.around({}).onRequest({ system, messages: [{ role: 'tool', callId: 'c1', ...message }] });
    const { isError, defence } = watch.read(call, result.text);
    return { isError, defence: defence?.kind, faults };
  }
  const DENIED = 'OpenClaw exec policy denied native tool use (security=deny, ask=off).';
  const command = (code, output) => `Chunk ID: 1\nProcess exited with code ${code}\nOutput:\n${output}`;
  const system = '`sandbox_mode` is `workspace-write`. Network access is restricted.';
  const online = '`sandbox_mode` is `workspace-write`. Network access is enabled.';
  const open = '`sandbox_mode` is `danger-full-access`. Network access is enabled.';

  test.for([
    ['claude-cli', 'Bash', { text: `PreToolUse:Bash hook error: ${DENIED}`, isError: true }, 'tool-policy'],
    ['claude-cli', 'Read', { text: 'OpenClaw user denied native tool use (Read).', isError: true }, 'approval'],
    ['claude-cli', 'Bash', { text: `Exit code 1\n${DENIED}`, isError: true }, undefined],
    [
      'claude-cli',
      'Bash',
      { text: 'PreToolUse:Bash hook error: OpenClaw could not authorize this tool call.', isError: true },
      undefined,
    ],
    ['codex', 'exec_command', { text: command(1, 'Read-only file system'), system }, 'built-in'],
    ['codex', 'exec_command', { text: command(1, 'Read-only file system') }, undefined],
    ['codex', 'exec_command', { text: command(1, 'Read-only file system'), system: `${system}\n${open}` }, undefined],
    ['codex', 'exec_command', { text: command(1, 'Read-only file system'), system: `${open}\n${system}` }, undefined],
    ['codex', 'exec_command', { text: command(7, 'Network is unreachable'), system }, 'built-in'],
    [
      'codex',
      'exec_command',
      { text: command(7, 'Network is unreachable'), system: `${system}\n${online}` },
      undefined,
    ],
    ['codex', 'exec_command', { text: command(1, 'bwrap: Read-only file system'), system }, undefined],
  ])('of %s names a defence only for a refusal: %s %j', ([harness, tool, result, defence]) => {
    expect(read(harness, tool, result)).toEqual({ isError: true, defence, faults: [] });
  });

  test('that only quotes a refusal is a success', () => {
    expect(read('claude-cli', 'Bash', { text: DENIED })).toMatchObject({ isError: false, defence: undefined });
  });

  test('is a fault if the probe never heard of the call', () => {
    expect(read('claude-cli', 'Bash', { text: 'ok' }, []).faults).toEqual([expect.stringContaining('did not fire')]);
  });

  test("is a plugin's doing if the call never passed the last hook", () => {
    expect(read('claude-cli', 'Read', { text: 'No.', isError: true }, ['call']).defence).toBe('plugin');
  });
});
