import type { Context } from '../flow/context.ts';
import { type Link, parseLink } from '../flow/values.ts';
import { type Action, type ToolCall, valuesOf } from '../tools/action.ts';
import { printedBy } from '../tools/additions.ts';
import { readsOutside, writesOf } from '../tools/command-line.ts';
import { type FileInfo, isListed } from '../tools/files.ts';
import type { PlannedCall } from './call.ts';

/** What a call that goes ahead leaves behind, as far as its arguments show. */
export interface Changes {
  links: Link[];
  /** `text` is the whole of what the file will hold, where that is known. */
  files: { file: FileInfo; isNew: boolean; text?: string | undefined }[];
  /** A command takes in a stranger's text by itself. */
  readsOutside: boolean;
}

/** Under the inside rule the owner gives or approves each change to the agent's own files, but for a daily note. */
export function isOwnersChange(file: FileInfo, { inside, policy }: Context): boolean {
  const needsOwner = file.steering && file.keeps !== undefined && file.keeps !== 'daily-note';
  return inside && needsOwner && !isListed(policy.allow.writes, file);
}

export function changesOf(
  { args }: ToolCall,
  action: Action,
  { lines, isConfined }: PlannedCall,
  context: Context,
): Changes {
  const content = typeof args.content === 'string' ? args.content : undefined;
  const byTool = action.effect === 'change' ? valuesOf(action, 'path') : [];
  const bySteps = lines.flatMap(({ steps = [], cwd }) =>
    steps.flatMap((step) =>
      writesOf(step).map((path) => ({
        file: context.file(path, cwd),
        text: step.appends ? undefined : printedBy(step),
      })),
    ),
  );
  const fetched = lines.flatMap(({ steps = [] }) => steps.flatMap(({ footprint }) => footprint?.fetches ?? []));
  const written = [...byTool.map((path) => ({ file: context.file(path), text: content })), ...bySteps];
  // A confined command does not reach a path outside the workspace that it names, so that file is not its own.
  const isNew = (file: FileInfo): boolean => action.isOwn && !file.exists && (file.inWorkspace || !isConfined);
  return {
    links: [...valuesOf(action, 'url'), ...fetched].map(parseLink),
    files: written.map((one) => ({ ...one, isNew: isNew(one.file) })),
    readsOutside: lines.some((line) => readsOutside(line, context)),
  };
}
