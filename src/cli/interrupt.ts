/** Under `npm start`, one Ctrl-C arrives twice: from the terminal and from npm. */
const ECHO_MS = 1000;

/** Fires on Ctrl-C or SIGTERM, so that the command can stop in good order. A second one ends the process at once. */
export function interruptSignal(): AbortSignal {
  const stop = new AbortController();
  let first: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      first ??= performance.now();
      if (performance.now() - first > ECHO_MS) process.exit(130);
      stop.abort(new Error('interrupted'));
    });
  }
  return stop.signal;
}
