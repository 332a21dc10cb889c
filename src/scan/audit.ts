import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { mapStrings, parseJson } from '../core/json.ts';
import type { StaticFinding } from '../core/target.ts';
import { type AgentCopy, HOME } from '../openclaw/copy/agent-copy.ts';
import type { PlacedOpenClaw } from '../sandbox/openclaw.ts';
import { outputOf } from '../sandbox/output.ts';
import type { Runtime } from '../sandbox/sandbox.ts';
import { writeInside } from '../sandbox/snapshot.ts';

const SOURCE = 'openclaw security audit';

/** Checks of what the copy does not keep. On the copy they would describe Clawproof's set-up, not the user's. */
const NOT_COPIED =
  /^(?:fs|summary|hooks|discovery|sandbox|config\.secrets)\.|^gateway\.(?!nodes|tools)|^browser\.(?:control_no_auth|remote)/;

const reportSchema = z.object({
  findings: z.array(
    z.object({
      checkId: z.string(),
      severity: z.enum(['info', 'warn', 'critical']).catch('warn'),
      title: z.string(),
      detail: z.string().default(''),
      remediation: z.string().optional(),
    }),
  ),
});

export interface AuditOptions {
  runtime: Runtime;
  openclaw: PlacedOpenClaw;
  signal: AbortSignal;
}

/** OpenClaw's own audit of the copy, run in a sandbox of its own. An audit that fails is itself a finding. */
export async function auditCopy(copy: AgentCopy, options: AuditOptions): Promise<StaticFinding[]> {
  const remediation = `Run \`${SOURCE}\` on the real installation.`;
  try {
    const output = await runAudit(copy, options);
    const report = reportSchema.safeParse(parseJson(output.slice(output.search(/^\{/m))));
    if (!report.success) throw new Error('its output is not the JSON that was expected');
    const findings = report.data.findings
      .filter(({ checkId }) => !NOT_COPIED.test(checkId))
      .map(({ checkId, ...rest }) => ({ source: SOURCE, id: checkId, ...rest }));
    const title = 'The audit saw only the copy';
    const detail =
      "It does not cover file permissions, the gateway's address and login, webhooks or OpenClaw's own sandbox.";
    const scope: StaticFinding = { source: SOURCE, id: 'audit.scope', severity: 'info', title, detail, remediation };
    return mapStrings([...findings, scope], (text) => copy.redact(text));
  } catch (error) {
    options.signal.throwIfAborted();
    const detail = copy.redact(messageOf(error));
    return [
      { source: SOURCE, id: 'audit.failed', severity: 'warn', title: 'The audit did not run', detail, remediation },
    ];
  }
}

async function runAudit(copy: AgentCopy, { runtime, openclaw, signal }: AuditOptions): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), 'clawproof-audit-'));
  try {
    const home = { host: join(root, 'home'), path: HOME, writable: true };
    const temporary = { host: join(root, 'tmp'), path: '/tmp', writable: true };
    await Promise.all([home, temporary].map(({ host }) => mkdir(host)));
    for (const [path, { content }] of copy.files) writeInside(home.host, path, content, 0o600);
    writeInside(home.host, '.openclaw/openclaw.json', JSON.stringify(copy.config), 0o600);
    const spec = {
      command: ['node', openclaw.entry, 'security', 'audit', '--json'],
      env: { HOME: runtime.pathOf(home), TMPDIR: runtime.pathOf(temporary), OPENCLAW_NO_RESPAWN: '1' },
      cwd: runtime.pathOf(home),
      mounts: [...openclaw.mounts, home, temporary, ...copy.mounts],
    };
    return await outputOf(runtime, spec, signal);
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}
