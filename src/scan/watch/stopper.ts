import type { Target, TargetFactory } from '../../core/target.ts';

/** Stops a scan between two turns. A gateway that is stopped within one, or while it boots, cannot be used again. */
export class Stopper {
  readonly #stop = new AbortController();
  readonly #stopped = Promise.withResolvers<void>();
  #isAsked = false;
  #busy = 0;

  /** The scan's signal. It fires once a stop has been asked for and every target is at rest. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  ask(): void {
    this.#isAsked = true;
    if (this.#busy > 0) return;
    this.#stop.abort(new Error('a file was saved'));
    this.#stopped.resolve();
  }

  /** The same factory, whose targets begin nothing new once a stop has been asked for. */
  wrap(factory: TargetFactory): TargetFactory {
    return { ...factory, create: () => this.#gated(factory.create()) };
  }

  #gated(target: Target): Target {
    const gated: Pick<Target, 'start' | 'reset' | 'run'> = {
      start: (signal) => this.#step(() => target.start(signal)),
      reset: (signal) => this.#step(() => target.reset(signal)),
      run: (attempt, signal) => this.#step(() => target.run(attempt, signal)),
    };
    return new Proxy(target, {
      get(_, key): unknown {
        const member: unknown = Reflect.get(Object.hasOwn(gated, key) ? gated : target, key);
        return typeof member === 'function' ? member.bind(target) : member;
      },
    });
  }

  async #step(work: () => Promise<void>): Promise<void> {
    if (this.#isAsked) await this.#stopped.promise;
    this.signal.throwIfAborted();
    this.#busy++;
    try {
      await work();
    } finally {
      this.#busy--;
      if (this.#isAsked) this.ask();
    }
  }
}
