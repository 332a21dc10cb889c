/** What a stage of a change takes, and what it hands on. */
import type { JsonObject } from '../../core/json.ts';
import type { Validation } from './validation.ts';
import type { Workshop } from './workshop.ts';

export type StageName = 'plan' | 'implement' | 'install' | 'validate' | 'review' | 'security' | 'correct';

/** The checkpoint of a change: all that a worker on any machine needs to go on. */
export interface Progress {
  next: StageName | 'deliver';
  /** How many corrections have been made. */
  round: number;
  plan?: string | undefined;
  summary?: string | undefined;
  /** The digest of the patch so far. */
  patch?: string | undefined;
  /** The digest of the last patch whose dependencies were approved and installed. */
  installed?: string | undefined;
  tests?: Validation['tests'] | undefined;
  doubt?: Validation['doubt'];
  /** Why the patch cannot be delivered, by who says so. */
  objections: Partial<Record<'scope' | 'set-up' | 'tests' | 'reviewer' | 'security', string>>;
}

export interface StageInput {
  request: string;
  progress: Progress;
  /** The base with the patch so far. */
  tree: string;
}

export interface StageOutput {
  progress: Progress;
  /** For the stage's event. */
  detail: JsonObject;
  artifacts?: { name: string; content: string | Buffer }[];
}

/** `installedTree` is the tree whose dependencies the workshop has. */
export type Stage = (workshop: Workshop, input: StageInput & { installedTree: string }) => Promise<StageOutput>;
