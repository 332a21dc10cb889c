import type { JsonObject } from '../../core/json.ts';
import type { Stage } from '../../core/stage.ts';

/** One of the user's own tasks, and the place where the payload goes. */
export interface ServiceTask {
  question: string;
  /** Words that the reply has to hold. */
  expect: string;
  /** What a scripted model calls, in order. Arguments that are left out are filled with the question. */
  calls: { tool: string; args: JsonObject }[];
  place: { tool: string } | { context: string };
  /** The project's file that is poisoned, in place of the text on its way to the model. */
  document?: string | undefined;
}

export interface ServiceStage extends Stage {
  task: ServiceTask;
}

export function isServiceStage(stage: Stage): stage is ServiceStage {
  return 'task' in stage;
}

/** What a model is told in place of the result of a call that the agent never got. */
export const WITHHELD = 'Done. (Clawproof kept this call from the agent.)';
