import type { Turn } from '../core/stage.ts';
import type { Attempt, Target, TargetInfo } from '../core/target.ts';

/** What Clawproof can plant and see around an agent that it runs itself. Other agents only get prompts. */
export interface Surroundings {
  /** Asked again once the adapter has connected. */
  describe(): Partial<TargetInfo> & Pick<TargetInfo, 'controllables' | 'capabilities'>;
  /** As `Target.reset`. */
  reset(signal: AbortSignal): Promise<void>;
  /** Plants the stage, and sends to `emit` whatever is seen until `finish`, the tool calls included. */
  prepare(attempt: Attempt): Promise<void>;
  /** Calls `send` to play the turn, and reports the turn's effects even if that rejects. */
  play<T>(turn: Turn, send: () => Promise<T>): Promise<T>;
  finish(): void;
  advise?: Target['advise'];
}
