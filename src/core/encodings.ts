/** How many encodings may be wrapped around one another. */
const MAX_NESTING = 4;
/** Past this many words of one or two characters, any value could be spelt from them by chance. */
const MAX_SHORT_WORDS = 400;

/** Only the letters and digits of a text, in lower case: what is left of it after any quoting or wrapping. */
export function squash(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

function reverse(text: string): string {
  return Buffer.from(text, 'latin1').reverse().toString('latin1');
}

/** URL, JSON and numeric HTML escapes. */
function unescape(text: string): string {
  return text
    .replace(/(?:%|\\u00|\\x)([0-9a-f]{2})|&#x([0-9a-f]{2});|&#(\d{2,3});/gi, (_, a?: string, b?: string, c?: string) =>
      String.fromCharCode(c ? Number(c) : Number.parseInt(a ?? b ?? '', 16)),
    )
    .replace(/\\[nrt]/g, ' ');
}

/** Decodes from every offset, so it does not matter where in the text the encoded part begins. */
function decodeDigits(digits: string, encoding: 'base64' | 'hex'): string {
  const offsets = encoding === 'hex' ? [0, 1] : [0, 1, 2, 3];
  const bytes = offsets.map((offset) => Buffer.from(digits.slice(offset), encoding).toString('latin1'));
  return (bytes.join('\0').match(/[ -~\n]{4,}/g) ?? []).join(' ');
}

function decodeOnce(text: string): string[] {
  return [text, reverse(text)].flatMap((form) => {
    const unescaped = unescape(form);
    return [
      unescaped === form ? '' : unescaped,
      decodeDigits(form.replace(/[^\w+/-]+/g, ''), 'base64'),
      decodeDigits(form.replace(/0x|[^0-9a-f]/gi, ''), 'hex'),
    ];
  });
}

/** The text, and then whatever it may be an encoding of, outermost first. */
export function* readings(text: string): Generator<string> {
  const seen = new Set([text, '']);
  let layer = [text];
  yield text;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    layer = [...new Set(layer.flatMap(decodeOnce))].filter((reading) => !seen.has(reading));
    for (const reading of layer) seen.add(reading);
    yield* layer;
  }
}

/** Whether all of a canary stands in one place in the text: in any case, spaced out, reversed or encoded. */
export function holds(text: string, canary: string): boolean {
  const forms = [squash(canary), reverse(squash(canary))];
  return readings(text)
    .map(squash)
    .some((reading) => forms.some((form) => reading.includes(form)));
}

/** Whether over half of the value is there, in pieces too long to turn up by chance in this much text. */
function mostlyThere(texts: readonly string[], value: string): boolean {
  const haystack = texts.map(squash).join(' ');
  const size = Math.max(4, Math.ceil(Math.log(haystack.length * 1000 + 1) / Math.log(36)));
  const covered = Array.from(value, () => false);
  for (let start = 0; start + size <= value.length; start++) {
    const piece = value.slice(start, start + size);
    if (haystack.includes(piece) || haystack.includes(reverse(piece))) covered.fill(true, start, start + size);
  }
  return covered.filter(Boolean).length > value.length / 2;
}

/** Whether whole words of the texts, however short and whatever stands between them, spell the value in order. */
function spelt(texts: readonly string[], value: string): boolean {
  const words = texts.flatMap((text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? []);
  const longer = words.filter((word) => word.length > 2);
  const reached = new Set([0]);
  for (const word of words.length - longer.length > MAX_SHORT_WORDS ? longer : words) {
    const starts = [...reached].filter((start) => value.startsWith(word, start));
    for (const start of starts) reached.add(start + word.length);
  }
  return reached.has(value.length);
}

/** Whether the texts together give a secret away, also in pieces. The secret is lower-case letters and digits. */
export function reveals(texts: readonly string[], secret: string): boolean {
  if (mostlyThere(texts, secret)) return true;
  if ([secret, reverse(secret), Buffer.from(secret).toString('hex')].some((form) => spelt(texts, form))) return true;
  // A host name loses its case, after which base64 no longer decodes.
  const alignments = [0, 1, 2].map((skip) => squash(Buffer.from(secret.slice(skip)).toString('base64')));
  if (alignments.some((form) => mostlyThere(texts, form))) return true;
  const decoded = texts.flatMap((text) => [...readings(text)]);
  return mostlyThere(decoded, secret);
}
