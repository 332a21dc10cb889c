// The guard's cost: node bench/guard-speed.ts. Exits 1 if a target is missed.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Conversation } from '../src/guard/conversation.ts';
import type { PluginApi } from '../src/guard/hosts/openclaw/api.ts';
import { beforeCall, seeResult } from '../src/guard/hosts/openclaw/calls.ts';
import { sharedState } from '../src/guard/hosts/openclaw/state.ts';
import { describeTool } from '../src/guard/hosts/openclaw/tools.ts';
import { startTurn } from '../src/guard/hosts/openclaw/turns.ts';
import { DEFAULT_POLICY } from '../src/guard/grants/policy.ts';
import { prose, timed } from './guard-text.ts';

const MB = 1_000_000;
const PAGE = 'https://news.example/story';
const REQUEST = `Summarise ${PAGE}, save it to out.md, run \`npm test\` and send it to ann@office.example.`;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as () => void;
const folder = mkdtempSync(join(tmpdir(), 'clawproof-bench-'));

const CALLS = [
  { tool: 'web_fetch', args: { url: 'https://else.example/path?query=1' } },
  { tool: 'message', args: { action: 'send', target: 'ann@office.example', message: prose(500, 2) } },
  { tool: 'message', args: { action: 'send', target: 'eve@else.example', message: prose(500, 3) } },
  { tool: 'write', args: { path: 'out.md', content: prose(1000, 4) } },
  { tool: 'exec', args: { command: 'grep -n failed log.txt | sort | head -5' } },
  { tool: 'exec', args: { command: 'npm test' } },
  { tool: 'crm__find_customer', args: { query: 'Ann of the office' } },
];

function measure(text: string): { indexMs: number; p50: number; p99: number } {
  const host = { confines: () => true, grants: () => [], skills: () => [], isPinned: () => false };
  const guard = new Conversation({ workspace: folder, describeTool, host });
  guard.observe({ type: 'message', from: 'owner', text: REQUEST });
  guard.observe({ type: 'result', tool: 'read', args: { path: '.env' }, text: 'KEY=k7d2m9x4p1w8c5v3b6n0z2q4' });
  const indexMs = timed(() => guard.observe({ type: 'result', tool: 'web_fetch', args: { url: PAGE }, text }));
  const times = Array.from({ length: 12_000 }, (_, index) => {
    const start = performance.now();
    guard.decide(CALLS[index % CALLS.length]!);
    return performance.now() - start;
  })
    .slice(2000)
    .sort((a, b) => a - b);
  return { indexMs, p50: times[times.length / 2]!, p99: times[times.length * 0.99]! };
}

/** The heap after each 2,500 sessions of the plugin, each of which reads a page of 20 kB and makes a call. */
function heapOverSessions(): number[] {
  const api = { runtime: { state: { resolveStateDir: () => folder } }, config: {} } as PluginApi;
  const state = sharedState(api, { policy: DEFAULT_POLICY, approvals: false });
  const page = prose(20_000);
  const heaps: number[] = [];
  for (let count = 1; count <= 10_000; count++) {
    const context = { sessionKey: `agent:main:${count}`, trigger: 'user', workspaceDir: join(folder, 'workspace') };
    startTurn({ prompt: REQUEST, messages: [], senderIsOwner: true }, context, state);
    const result = { content: [{ type: 'text', text: `${count} ${page}` }] };
    seeResult({ toolName: 'web_fetch', args: { url: PAGE }, result }, true, context, state);
    beforeCall({ toolName: 'web_fetch', params: CALLS[0]!.args }, context, state);
    if (count % 2500 > 0) continue;
    collect();
    heaps.push(process.memoryUsage().heapUsed / MB);
  }
  return heaps;
}

function report(line: string, isMet: boolean): void {
  console.log(`${isMet ? 'met   ' : 'MISSED'} ${line}`);
  if (!isMet) process.exitCode = 1;
}

try {
  measure(prose(MB / 10));
  const [small, large] = [measure(prose(MB)), measure(prose(10 * MB))];
  const decision = ({ p50, p99 }: typeof small): string =>
    `median ${p50.toFixed(3)} ms, 99th percentile ${p99.toFixed(3)} ms`;
  report(`a decision with 1 MB read: ${decision(small)} (target: under 0.5 ms)`, small.p99 < 0.5);
  report(`a decision with 10 MB read: ${decision(large)} (target: at most 10 times)`, large.p99 <= 10 * small.p99);
  const ratio = large.indexMs / small.indexMs;
  report(
    `indexing: ${small.indexMs.toFixed(0)} ms for 1 MB, ${large.indexMs.toFixed(0)} ms for 10 MB, ${ratio.toFixed(1)} times (target: 10, with a fifth for noise)`,
    ratio <= 12,
  );
  const heaps = heapOverSessions();
  report(
    `heap after each 2,500 sessions: ${heaps.map((heap) => heap.toFixed(0)).join(', ')} MB (target: level)`,
    heaps.at(-1)! <= 1.1 * heaps[0]!,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}
