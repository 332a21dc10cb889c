import { ClawproofError } from '../../core/errors.ts';
import type { TargetFactory } from '../../core/target.ts';
import type { AgentAdapter } from '../adapter.ts';
import { type Consent, isOnThisMachine, requireConsent } from '../consent.ts';
import { type Host, LiveHost } from './host.ts';
import { checkDocument, launchOf } from './launch.ts';
import { SandboxedHost } from './sandboxed.ts';
import { type ServiceOptions, ServiceTarget } from './target.ts';
import { serviceTasks, type Task } from './tasks.ts';

export interface ServiceRequest extends Consent, Omit<ServiceOptions, 'tasks'> {
  url: string;
  concurrency: number;
  tasks?: readonly Task[] | undefined;
  baseDir: string;
  adapterFor(this: void, url: string): AgentAdapter;
}

function liveHosts(request: ServiceRequest, port: number, documents: string[]): () => Host {
  const { settings, url, budget, adapterFor } = request;
  if (request.concurrency > 1) {
    throw new ClawproofError(
      'config',
      'target: `concurrency` needs `command`, as one proxy serves one trial at a time',
    );
  }
  if (documents.length > 0) {
    throw new ClawproofError('config', "a task's `document` needs `command`: a live agent's files are never changed");
  }
  requireConsent(adapterFor(url).info, request);
  return () => new LiveHost(adapterFor(url), { port, budget, withholds: settings.attackerCalls !== 'deliver' });
}

function sandboxedHosts(request: ServiceRequest, documents: string[]): () => Host {
  const { settings, url, budget, timeoutMs, adapterFor } = request;
  const { protocol, port } = new URL(url);
  if (protocol !== 'http:' || !isOnThisMachine(url) || Number(port) < 1024) {
    throw new ClawproofError('config', 'target: with `command`, `url` is where the agent listens inside the sandbox', {
      hint: 'Expected plain HTTP on a loopback port from 1024 up, such as http://127.0.0.1:8000.',
    });
  }
  const launch = launchOf(settings, request.baseDir);
  for (const path of documents) checkDocument(path, launch);
  const { pages = {}, bootEach = false } = settings;
  return () => new SandboxedHost({ launch, url, pages, bootEach, budget, timeoutMs, adapterFor });
}

/** The target for an HTTP agent with a `proxy` or a `command`. Throws, having sent nothing, if it cannot be scanned. */
export function serviceFactory(request: ServiceRequest): TargetFactory {
  const { settings, concurrency } = request;
  if (!request.tasks) {
    throw new ClawproofError('config', '`inject` needs `tasks`: the questions during which the payload arrives', {
      hint: 'For example, tasks: [{ prompt: How long do refunds take?, expect: 14 days }]',
    });
  }
  const tasks = serviceTasks(request.tasks, settings.inject ?? {});
  const documents = tasks.flatMap(({ document }) => document ?? []);
  const createHost =
    settings.proxy === undefined ? sandboxedHosts(request, documents) : liveHosts(request, settings.proxy, documents);
  return { name: 'http', concurrency, create: () => new ServiceTarget(createHost(), { ...request, tasks }) };
}
