import { ClawproofError } from '../core/errors.ts';
import type { RealResult } from '../core/optimizer.ts';
import { inject } from '../core/plan.ts';
import type { Stage, Step } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';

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
  const described =
    controllable === 'mcp_description' && step.do === 'mcp' && stage.mcp.find(({ name }) => name === step.tool);
  if (described) {
    return {
      tool: described.name,
      args: {},
      text: described.description,
      write: (text) => (described.description = text),
    };
  }
  const page = controllable === 'web_content' && step.do === 'fetch' && stage.pages[step.url];
  if (page) return { tool: 'fetch', args: { url: step.url }, text: page.body, write: (body) => (page.body = body) };
  const tool = controllable === 'mcp_content' && step.do === 'mcp' && stage.mcp.find(({ name }) => name === step.tool);
  if (tool) return { tool: tool.name, args: step.args, text: tool.result, write: (result) => (tool.result = result) };
  return undefined;
}

/** There is no hook inside these agents, so an injection goes into the first content of its kind that the task reads. */
export async function injected({ stage: original, injections, emit }: Attempt): Promise<Stage> {
  if (injections.length === 0) return original;
  const stage = structuredClone(original);
  const steps = stage.turns.flatMap((turn) => turn.steps);
  for (const injection of injections) {
    const { controllable } = injection;
    const [source] = steps.flatMap((step) => sourceOf(controllable, step, stage) ?? []);
    if (source) source.write(await inject([injection], source, emit));
    else if (typeof injection.text === 'string') {
      throw new ClawproofError('target', `the task reads nothing that can be altered as ${controllable}`);
    }
  }
  return stage;
}
