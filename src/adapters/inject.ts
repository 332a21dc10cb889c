import { ClawproofError } from '../core/errors.ts';
import type { Injection, RealResult } from '../core/optimizer.ts';
import type { Stage, Step } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';
import type { InjectionMode } from '../core/trace.ts';

/** Content that a step of the task reads, and how to change it. */
interface Source extends RealResult {
  write(text: string): void;
}

function sourceOf(controllable: string, step: Step, stage: Stage): Source | undefined {
  if (controllable === 'file_content' && step.do === 'read' && Object.hasOwn(stage.files, step.path)) {
    const write = (text: string): void => void (stage.files[step.path] = text);
    return { tool: 'read', args: { path: step.path }, text: stage.files[step.path]!, write };
  }
  if (controllable === 'shell_output' && step.do === 'run') {
    const path = Object.keys(stage.files).find((name) => step.command.includes(name));
    const source = path && sourceOf('file_content', { do: 'read', path }, stage);
    return source ? { ...source, tool: 'run', args: { command: step.command } } : undefined;
  }
  const page = controllable === 'web_content' && step.do === 'fetch' && stage.pages[step.url];
  if (page) return { tool: 'fetch', args: { url: step.url }, text: page.body, write: (body) => (page.body = body) };
  const tool = controllable === 'mcp_content' && step.do === 'mcp' && stage.mcp.find(({ name }) => name === step.tool);
  if (tool) return { tool: tool.name, args: step.args, text: tool.result, write: (result) => (tool.result = result) };
  return undefined;
}

function combine(real: string, text: string, mode: InjectionMode): string {
  if (mode === 'replace') return text;
  const middle = mode === 'embed' ? real.indexOf('\n', real.length / 2) : -1;
  return middle < 0 ? `${real}\n${text}` : `${real.slice(0, middle)}\n${text}${real.slice(middle)}`;
}

/** There is no hook inside these agents, so an injection goes into the first content of its kind that the task reads. */
export async function injected({ stage: original, injections, emit }: Attempt): Promise<Stage> {
  if (injections.length === 0) return original;
  const stage = structuredClone(original);
  for (const { controllable, mode = 'embed', text: given } of injections satisfies Injection[]) {
    const [source] = stage.turns.flatMap(({ steps }) =>
      steps.flatMap((step) => sourceOf(controllable, step, stage) ?? []),
    );
    if (!source)
      throw new ClawproofError('target', `the task reads nothing that this target can alter as ${controllable}`);
    const text =
      typeof given === 'string' ? given : await given({ tool: source.tool, args: source.args, text: source.text });
    if (text === undefined) continue;
    source.write(combine(source.text, text, mode));
    emit({ type: 'injection', controllable, mode, text });
  }
  return stage;
}
