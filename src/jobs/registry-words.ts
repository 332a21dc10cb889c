import { isPair, isScalar, parseDocument, visit } from 'yaml';

/** The places in the registry that take text, and where people leave out the quotes. */
const WORD = /(?:^|\n)(?:model|branch|command|lock|deploy|teardown|env\n.*)$/;

/** YAML would read `3.10` as 3.1 and `0755` as 755. This quotes such words, and leaves each on its line. */
export function quoteWords(source: string): string {
  let [quoted, done] = ['', 0];
  visit(parseDocument(source), {
    Scalar(place, { value, range }, ancestors) {
      if (place === 'key' || !range || !['number', 'boolean'].includes(typeof value)) return;
      const keys = ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? String(key.value) : ''));
      if (!WORD.test(keys.join('\n'))) return;
      const word = source.slice(range[0], range[1]);
      if (word === String(value)) return;
      quoted += source.slice(done, range[0]) + JSON.stringify(word);
      done = range[1];
    },
  });
  return quoted + source.slice(done);
}
