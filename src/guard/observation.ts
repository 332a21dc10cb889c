import type { JsonObject } from '../core/json.ts';

/** Something that the model is about to read. */
export type Observation =
  /** Starts a turn. `system` is a timer or another program: it taints nothing, and asks for nothing. */
  | { type: 'message'; from: 'owner' | 'stranger' | 'system'; text: string }
  | { type: 'result'; tool: string; args: JsonObject; text: string; isError?: boolean | undefined }
  /** A tool on offer. Pass `description` only if a third party wrote it. */
  | {
      type: 'tool';
      name: string;
      description?: string | undefined;
      schema?: JsonObject | undefined;
      annotations?: JsonObject | undefined;
    }
  /** Text that only the owner writes, such as their contacts. */
  | { type: 'records'; text: string }
  /** Any other text that a stranger could have written. `source` completes "the agent has read …". */
  | { type: 'untrusted'; source: string; text: string };

/** A host can also start a turn with the text of a schedule that the owner wrote or approved. */
export type HostObservation = Observation | { type: 'schedule'; text: string };
