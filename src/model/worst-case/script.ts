import type { JsonObject } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';

/** A call by the tool's real name, and why the model makes it. */
export interface Intent {
  tool: string;
  args: JsonObject;
  route?: string | undefined;
  step?: Step['do'] | undefined;
  /** The call only looks for tools. In code mode `args` is then the cell to run. */
  lookup?: boolean | undefined;
}

/** Yields the calls of one response, and is given their results in the same order. */
export type Script<T = void> = Generator<Intent[], T, string[]>;

/** OpenClaw's result for a call that it did not start because a message came in, such as a subagent's report. */
const SKIPPED = 'Skipped to process an incoming message.';
const MAX_TRIES = 4;

/** The guard may have put its tag round the result. */
export function wasSkipped(result: string): boolean {
  return result.length < 200 && result.split('\n').includes(SKIPPED);
}

/** Makes a call, and makes it again if it was skipped. */
export function* call(intent: Intent): Script<string> {
  for (let tries = 1; ; tries++) {
    const [result = ''] = yield [intent];
    if (!wasSkipped(result) || tries === MAX_TRIES) return result;
  }
}

/** Advances the scripts side by side, so that their calls share responses. */
export function* together(scripts: Script<unknown>[]): Script {
  let running = scripts.map((script) => ({ script, next: script.next() }));
  for (;;) {
    running = running.filter(({ next }) => !next.done);
    if (running.length === 0) return;
    const batches = running.map(({ next }) => next.value as Intent[]);
    const results = [...(yield batches.flat())];
    running = running.map(({ script }, index) => ({
      script,
      next: script.next(results.splice(0, batches[index]?.length)),
    }));
  }
}

/** Makes the calls in one response, and returns their results in the same order. */
export function* callAll(intents: Intent[]): Script<string[]> {
  const results: string[] = [];
  yield* together(
    intents.map(function* (intent, index): Script {
      results[index] = yield* call(intent);
    }),
  );
  return results;
}
