/**
 * Says on standard error what is being fetched, and shows that it goes on: one live line on a terminal, and a line
 * every ten seconds elsewhere. `work` reports each step that it takes.
 * @template T
 * @param {string} title
 * @param {(step: (line: string) => void) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function announced(title, work) {
  const { stderr } = process;
  const started = Date.now();
  const seconds = () => `${Math.round((Date.now() - started) / 1000)} s`;
  let latest = '';
  const show = () => {
    const line = `  ${seconds()}  ${latest.replace(/[^ -~]+/g, ' ')}`.slice(0, (stderr.columns || 100) - 1);
    stderr.write(stderr.isTTY ? `\r\x1b[K${line}` : `${line}\n`);
  };
  stderr.write(`${title}\n`);
  const timer = setInterval(show, stderr.isTTY ? 200 : 10_000);
  const result = await work((line) => (latest = line)).finally(() => {
    clearInterval(timer);
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  });
  stderr.write(`  done in ${seconds()}\n`);
  return result;
}
