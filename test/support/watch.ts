import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/core/package.ts';

/** Starts the real `clawproof scan --watch`. Disposing of it is a Ctrl-C. */
export function startWatch(args, { cwd, env }) {
  const command = [join(PACKAGE_ROOT, 'bin/clawproof.js'), 'scan', '--watch', ...args];
  const child = spawn(process.execPath, command, { cwd, env: { ...process.env, NO_COLOR: '1', ...env } });
  const closed = once(child, 'close');
  let unread = '';
  let heard = () => {};
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      unread += text;
      heard();
    });
  }
  /** Waits for the pattern, and returns both outputs from the end of the last match to the end of this one. */
  const until = (pattern) =>
    new Promise((resolve, reject) => {
      heard = () => {
        const match = pattern.exec(unread);
        if (!match) return;
        const end = match.index + match[0].length;
        resolve(unread.slice(0, end));
        unread = unread.slice(end);
        heard = () => {};
      };
      heard();
      void closed.then(([status]) => reject(new Error(`the watch ended with ${status}:\n${unread}`)));
    });
  const interrupt = async () => {
    child.kill('SIGINT');
    return (await closed)[0];
  };
  return {
    pid: child.pid,
    until,
    round: () => until(/Waiting for a save.*\n/),
    interrupt,
    [Symbol.asyncDispose]: interrupt,
  };
}
