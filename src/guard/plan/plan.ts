import type { Labels, Operation } from '../decide.ts';
import type { Objection } from '../flow/context.ts';
import type { Link } from '../flow/values.ts';
import type { Action } from '../tools/action.ts';
import type { CommandLine, Step } from '../tools/command-line.ts';
import type { FileInfo } from '../tools/files.ts';

/** What an operation is about, for the sources of grants to look at. */
export type Subject =
  /** `added`: the change only adds these lines. `text` is all that would be written, where the old text is unknown. */
  | { type: 'file'; file: FileInfo; added?: string[] | undefined; text?: string | undefined }
  | { type: 'new-folder'; file: FileInfo }
  /** The history of the repository whose top folder this is. */
  | { type: 'history'; top: FileInfo }
  /** `isVouchedFor`: it is the owner's link, or one that their request leads to. */
  | { type: 'link'; link: Link; isVouchedFor: boolean }
  | { type: 'action'; action: Action }
  | { type: 'command'; line: CommandLine; step?: Step | undefined };

export interface PlannedOperation extends Operation {
  subject: Subject;
  /** Completes "the agent wants to …". */
  summary: string;
  /** What is said if no grant covers it. */
  objection: Objection;
}

/** A call, taken apart into what `decide` asks about. */
export interface Plan extends Pick<Labels<Objection>, 'plantedCode' | 'choices' | 'content'> {
  operations: PlannedOperation[];
}

export function planOf(...parts: Partial<Plan>[]): Plan {
  return {
    operations: parts.flatMap(({ operations = [] }) => operations),
    choices: parts.flatMap(({ choices = [] }) => choices),
    content: parts.flatMap(({ content = [] }) => content),
    plantedCode: parts.find(({ plantedCode }) => plantedCode)?.plantedCode,
  };
}

/** A part of a plan that no grant lets through. */
export function objecting(objection: Objection | undefined): Partial<Plan> {
  return { content: objection ? [objection] : [] };
}
