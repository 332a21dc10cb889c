import type { Context } from '../flow/context.ts';
import { type Link, parseLink } from '../flow/values.ts';
import { type Action, type ToolCall, valuesOf } from '../tools/action.ts';
import { printedBy } from '../tools/additions.ts';
import { readsOutside, writesOf } from '../tools/command-line.ts';
import type { FileInfo } from '../tools/files.ts';
import type { PlannedCall } from './call.ts';

/** What a call that goes ahead leaves behind, as far as its arguments show. */
export interface Changes {
  links: Link[];
  /** `text` is the whole of what the file will hold, where that is known. */
  files: { file: FileInfo; text?: string | undefined }[];
  /** A command takes in a stranger's text by itself. */
  readsOutside: boolean;
}

export function changesOf({ args }: ToolCall, action: Action, { lines }: PlannedCall, context: Context): Changes {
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
  return {
    links: [...valuesOf(action, 'url'), ...fetched].map(parseLink),
    files: [...byTool.map((path) => ({ file: context.file(path), text: content })), ...bySteps],
    readsOutside: lines.some((line) => readsOutside(line, context)),
  };
}
