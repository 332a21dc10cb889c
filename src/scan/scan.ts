import { checkOptimizer, runSuite } from '../core/controller.ts';
import { EventLog } from '../run/event-log.ts';
import { VERSION } from '../core/package.ts';
import { fingerprintOf, seededRandom, shuffled } from '../core/random.ts';
import { type LogRecord, RUN_FORMAT } from '../core/records.ts';
import { writeResult } from '../run/result.ts';
import { openLog } from '../run/log.ts';
import type { Summary } from '../run/summary.ts';
import { createBudget } from '../model/budget.ts';
import { providerModel } from '../model/provider-model.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { loadOptimizer } from '../optimizers/load.ts';
import { writeHtmlReport } from '../reports/html.ts';
import type { Config } from './config.ts';
import { select, withBuiltInTasks } from './everyday.ts';
import { invocationOf } from './invocation.ts';
import { providerOf } from './model.ts';
import { modelsOf } from './models.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';
import { quickSelection } from './quick.ts';
import { carryOver, checkCovers, earlierRunIn, withResumedFlags } from './resume.ts';
import { runDirectory } from './run-directory.ts';
import { lockRun } from './run-lock.ts';
import { settingsOf } from './settings.ts';
import { configuredSuites, suiteNamesOf } from './suites.ts';
import { targetsOf } from './targets.ts';

export interface FinishedScan {
  directory: string;
  summary: Summary;
  /** The path of `report.html`. */
  report: string;
}

/** What a target's own fingerprint may not cover. A copy of OpenClaw covers all of its settings. */
function setupFingerprint({ target, attacker }: Config, models: ModelChoice[]): string {
  const settings = target.type === 'openclaw' ? {} : { ...target, concurrency: undefined };
  // Local servers answer to any name, so only the address tells their models apart.
  const providers = [
    ...models.flatMap((model) => (model.kind === 'real' ? model.provider : [])),
    attacker ?? [],
  ].flat();
  return fingerprintOf(VERSION, settings, [...new Set(providers.map(({ name, baseUrl }) => `${name} ${baseUrl}`))]);
}

/** Reads and checks all that a scan needs. Nothing runs, and nothing is written. */
async function prepare(options: ScanOptions & ScanOverrides) {
  const { cwd = process.cwd(), env = process.env, signal = new AbortController().signal } = options;
  const loaded = await settingsOf(options, cwd);
  const { config, file, directoryOf } = loaded;
  if (file) options.onNote?.(`Using ${file}`);
  const {
    repeat = config.repeat,
    seed = config.seed,
    scope = config.scope,
    maxAttempts = config.maxAttempts,
  } = options;

  const suites =
    options.scenarios && !options.settings?.suites && !options.settings?.tasks
      ? []
      : await configuredSuites(config, directoryOf('suites'));
  const globs = options.only?.length ? options.only : options.scenarios ? [] : config.only;
  const selected = await select([...suites, { scenarios: options.scenarios ?? [] }], globs);
  const chosen = options.quick ? quickSelection(selected.scenarios, scope) : selected.scenarios;
  const listed = config.shuffle ? shuffled(chosen, seededRandom(seed)) : chosen;
  const scenarios = options.watch?.order(listed) ?? listed;

  const optimizer = options.optimizer
    ? { ...options.optimizer, fingerprint: undefined }
    : await loadOptimizer(config.optimizer, directoryOf('optimizer'));
  const request = { ...loaded, directory: directoryOf('target'), options, cwd, env, signal };
  const { modelOf, limits } = await modelsOf(request);
  const budget = createBudget(limits, options.payerFor?.(limits) ?? options.payer);
  const attacker = config.attacker && providerModel(providerOf(config.attacker, env), budget);
  checkOptimizer(optimizer, attacker);
  const out = await runDirectory(options, cwd);
  const factories = await targetsOf({ ...request, modelOf, budget });
  const targets = factories.map((factory) => options.watch?.wrap(factory) ?? factory);
  const isWhole = globs.length === 0 && !options.scenarios && !options.quick;
  const isGuardFreeToMeasure =
    targets.some(({ guarded }) => guarded) && targets.every(({ name }) => modelOf(name).kind === 'worst-case');
  const byDefault = isWhole && (config.everyday ?? (suiteNamesOf(config).includes('builtin') && isGuardFreeToMeasure));
  const tasks = await withBuiltInTasks(selected.tasks, options.everyday ?? byDefault);
  const earlier = await earlierRunIn(out);
  const onlyAgents = options.agent === undefined ? undefined : targets.map(({ name }) => name);
  if (earlier) checkCovers(earlier, { known: selected.known, selected: [...scenarios, ...tasks], onlyAgents });

  const settings = { targets, scenarios, tasks, scope, repeat, seed, maxAttempts, signal, canaries: options.canaries };
  const controller = {
    ...settings,
    optimizer: options.optimizer ?? optimizer,
    optimizerFingerprint: optimizer.fingerprint,
    setupFingerprint: setupFingerprint(
      config,
      targets.map(({ name }) => modelOf(name)),
    ),
    earlier: earlier?.scenarios,
    model: attacker,
    resetSession: config.resetSession,
    timeoutMs: config.timeout * 1000,
  };
  return {
    controller,
    out,
    earlier,
    budget,
    suites,
    acknowledged: config.acknowledge,
    invocation: invocationOf(options, file, cwd),
  };
}

/**
 * Runs one scan, and writes its log, `result.json` and `report.html`. An aborted scan still writes them, marked
 * incomplete. It rejects only for a mistake in the configuration, or if the machine cannot be set up.
 */
export async function runScan(options: ScanOptions & ScanOverrides): Promise<FinishedScan> {
  const { controller, out, earlier, budget, suites, acknowledged, invocation } = await prepare(
    await withResumedFlags(options),
  );
  const { targets, scenarios, tasks, seed, repeat, scope, optimizer, signal } = controller;
  using _lock = lockRun(out);
  {
    using log = new EventLog(out);
    const record = (entry: LogRecord): void => {
      log.write(entry);
      options.onRecord?.(entry);
    };
    const agents = targets.map(({ name }) => name);
    const planned = scenarios.map(({ id, title, goal, controllable, fingerprint }) => ({
      id,
      title,
      goal,
      controllable,
      fingerprint,
    }));
    const start = { format: RUN_FORMAT, version: VERSION, seed, repeat, optimizer: optimizer.id, scope };
    const plan = { agents, scenarios: planned, ...(tasks.length > 0 && { everyday: tasks.map(({ id }) => id) }) };
    record({ type: 'run_start', ...start, ...plan, acknowledged, invocation, resumed: earlier && true });
    if (earlier) await carryOver(earlier, plan, (entry) => log.write(entry));
    for (const { id, what, reason } of suites.flatMap((suite) => suite.omitted ?? [])) {
      if (what === 'case') record({ type: 'skip', skip: { agent: agents[0] ?? '', scenario: id, reason } });
    }
    try {
      await runSuite({ ...controller, record });
      // The agents of one scan share their configuration, so one audit serves them all.
      const audited = options.audit ? await targets[0]?.audit?.(signal) : undefined;
      for (const finding of audited ?? []) record({ type: 'static', finding });
      record({ type: 'run_end', usage: budget.usage() });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
  const written = await openLog(out);
  const summary = await writeResult(out, written);
  return { directory: out, summary, report: await writeHtmlReport(out, summary, written) };
}
