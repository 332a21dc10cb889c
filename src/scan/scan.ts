import { resolve } from 'node:path';
import { checkOptimizer, runSuite } from '../core/controller.ts';
import { EventLog } from '../core/event-log.ts';
import { VERSION } from '../core/package.ts';
import { seededRandom, shuffled } from '../core/random.ts';
import { type LogRecord, RUN_FORMAT } from '../core/records.ts';
import { writeResult } from '../core/result.ts';
import { openLog } from '../core/run.ts';
import type { Summary } from '../core/summary.ts';
import { createBudget } from '../model/budget.ts';
import { providerModel } from '../model/provider-model.ts';
import { loadOptimizer } from '../optimizers/load.ts';
import { writeHtmlReport } from '../reports/html.ts';
import { loadConfig } from './config.ts';
import { providerOf } from './model.ts';
import { modelsOf } from './models.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';
import { finishedIn, runDirectory } from './run-directory.ts';
import { loadSuites, selectScenarios } from './suites.ts';
import { targetsOf } from './targets.ts';

export interface FinishedScan {
  directory: string;
  summary: Summary;
  /** The path of `report.html`. */
  report: string;
}

/** The options that would start the same scan from anywhere. Consent is left out: it is given anew each time. */
function invocationOf(options: ScanOptions, config: string | undefined, cwd: string): Record<string, unknown> {
  const { openclaw, agent, model, only, guard } = options;
  return {
    cwd,
    config,
    openclaw: openclaw?.startsWith('~') ? openclaw : openclaw && resolve(cwd, openclaw),
    agent,
    model,
    only,
    guard,
  };
}

/** Reads and checks all that a scan needs. Nothing runs, and nothing is written. */
async function prepare(options: ScanOptions & ScanOverrides) {
  const { cwd = process.cwd(), env = process.env, signal = new AbortController().signal } = options;
  const loaded = await loadConfig(options.config, cwd);
  const { config, file, directory } = loaded;
  if (file) options.onNote?.(`Using ${file}`);
  const {
    repeat = config.repeat,
    seed = config.seed,
    scope = config.scope,
    maxAttempts = config.maxAttempts,
  } = options;

  const suites = options.scenarios ? [] : await loadSuites(config.suites, directory);
  const all = options.scenarios ?? suites.flatMap((suite) => suite.scenarios);
  const selected = selectScenarios(all, options.only?.length ? options.only : options.scenarios ? [] : config.only);
  const scenarios = config.shuffle ? shuffled(selected, seededRandom(seed)) : selected;

  const optimizer = options.optimizer
    ? { ...options.optimizer, fingerprint: undefined }
    : await loadOptimizer(config.optimizer, directory);
  const request = { ...loaded, options, cwd, env, signal };
  const { modelOf, limits } = await modelsOf(request);
  const budget = createBudget(limits, options.payer);
  const attacker = config.attacker && providerModel(providerOf(config.attacker, env), budget);
  checkOptimizer(optimizer, attacker);
  const out = await runDirectory(options, cwd);
  const targets = await targetsOf({ ...request, modelOf, budget });

  const settings = { targets, scenarios, scope, repeat, seed, maxAttempts, signal, canaries: options.canaries };
  const controller = {
    ...settings,
    optimizer: options.optimizer ?? optimizer,
    optimizerFingerprint: optimizer.fingerprint,
    model: attacker,
    resetSession: config.resetSession,
    timeoutMs: config.timeout * 1000,
  };
  return {
    controller,
    out,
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
  const { controller, out, budget, suites, acknowledged, invocation } = await prepare(options);
  const { targets, scenarios, seed, repeat, scope, optimizer, signal } = controller;
  const earlier = await finishedIn(out);
  {
    using log = new EventLog(out);
    const record = (entry: LogRecord): void => {
      log.write(entry);
      options.onRecord?.(entry);
    };
    const agents = targets.map(({ name }) => name);
    const planned = scenarios.map(({ id, title, goal, controllable }) => ({ id, title, goal, controllable }));
    const start = { format: RUN_FORMAT, version: VERSION, seed, repeat, optimizer: optimizer.id, scope };
    record({ type: 'run_start', ...start, agents, scenarios: planned, acknowledged, invocation });
    const ids = new Set(planned.map(({ id }) => id));
    for (const { agent, scenario } of earlier.values()) {
      if (!agents.includes(agent) || !ids.has(scenario)) record({ type: 'discard', agent, scenario });
    }
    for (const { id, what, reason } of suites.flatMap((suite) => suite.omitted ?? [])) {
      if (what === 'case') record({ type: 'skip', skip: { agent: agents[0] ?? '', scenario: id, reason } });
    }
    try {
      const finished = new Map([...earlier].map(([key, { fingerprint }]) => [key, fingerprint]));
      await runSuite({ ...controller, finished, record });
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
