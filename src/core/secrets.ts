import { SECRET_PATTERN, TAG_PATTERN } from './canaries.ts';

export const REDACTED = '[redacted]';

/** A shorter value is too likely to be an ordinary word or number wherever else it turns up. */
const MIN_LENGTH = 6;
const CANARY = new RegExp(`^(?:${SECRET_PATTERN.source}|${TAG_PATTERN.source}(?:-[a-z-]+)?)$`);

const SECRET_NAME =
  /(?:token|secret|passw(?:or)?d|passphrase|passcode|credential|cookie|authorization|authtag|serviceaccount|(?:api|access|private|secret|encrypt(?:ion)?|signing|client|master|license|auth|app)key)s?$/;
const SECRET_WORD = /(?:^|[_-])(?:pass|pwd|pat|dsn)$|[A-Z0-9]_KEY$|_(?:PASS|PWD|PAT|DSN)$/;

/** Each match's first group is a secret. Every repetition is bounded or cannot overlap, so time stays linear. */
const SHAPES = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,16000}(?:-----END [A-Z ]{0,40}-----)?)/g,
  /(?<![\w-])((?:sk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{20,}|(?:gh[pousr]|github_pat|gsk)_\w{20,}|(?:npm|hf)_[A-Za-z\d]{20,})/g,
  /(?<![\w-])((?:xox[a-z]|xapp|glpat)-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})/g,
  /(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})/g,
  /(?<!\d)(\d{6,12}:[A-Z][\w-]{34,})/g,
  /:\/\/[^\s:/@]{0,200}:([^\s/]{1,500})@/g,
  /\/(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{20,})/g,
  /\b(?:Bearer|Basic) ((?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{12,})/g,
  /[?&](?:key|sig|signature|auth)=([\w.~%+/-]{12,})/g,
];
const ASSIGNMENT =
  /(?<![\w-])((?:(?:api|access|secret|private) )?[\w-]{3,60})(?=["'`*\\]{0,3}(?:[ \t]{0,8}[:=]|[ \t]is)[ \t*]{0,8}(?:\\?["'`]([^"'`\\\n]{6,500})\\?["'`]|([^\s"'`\\&,;]{6,500})))/gi;

/** Whether a key, header or variable of this name holds a credential: `botToken`, `X-Api-Key`, `DB_PASS`. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.toLowerCase().replace(/[^a-z]/g, '')) || SECRET_WORD.test(name);
}

/** Tells `hunter2!` from the words, references and code that also follow "token:" in prose. */
function looksIssued(value: string): boolean {
  const reference = /^(?:[$<[{%]|~?\.{0,2}\/\w+\/|https?:|\d+$)|^[\w.]+[([]|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$/;
  return /\d|[a-z][!@#%^*+=][\w]/i.test(value) && !/\s/.test(value) && !reference.test(value);
}

/** `matchAll` copies its pattern, which costs more than the search in the short texts of a log. */
function matchesOf(text: string, pattern: RegExp): RegExpExecArray[] {
  return text.search(pattern) < 0 ? [] : [...text.matchAll(pattern)];
}

function shapedSecrets(text: string, code = false): string[] {
  const shaped = SHAPES.flatMap((shape) => matchesOf(text, shape).map((match) => match[1]!));
  const assigned = matchesOf(text, ASSIGNMENT)
    .filter((match) => isSecretName(match[1]!) && (!code || /^(?=.{12})(?:\D*\d){2}/.test(match[2] ?? '')))
    .map((match) => match[2] ?? match[3]!.replace(/[.)\]}]+$/, ''))
    .filter(looksIssued);
  return [...shaped, ...assigned].filter((value) => !CANARY.test(value) && !/^(?:\$\{\w+\}|\[redacted\])$/.test(value));
}

function spellings(secret: string): string[] {
  const base64 = Buffer.from(secret).toString('base64').replace(/=+$/, '');
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed()), base64];
}

/** Replaces each value of 6 characters or more, also where it is JSON-escaped, URL-escaped or base64. */
export function replaceSecrets(text: string, secrets: Iterable<string>, placeholder = REDACTED): string {
  const spans: [number, number][] = [];
  for (const value of new Set([...secrets].filter((secret) => secret.length >= MIN_LENGTH).flatMap(spellings))) {
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
      spans.push([at, at + value.length]);
    }
  }
  let result = '';
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= done) result += text.slice(done, start) + placeholder;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

/** Quick: replaces `known` values, and text with the shape of a common credential. Canaries are left as evidence. */
export function redactSecrets(text: string, known: Iterable<string> = []): string {
  const shaped = new Set(shapedSecrets(text));
  // Each value costs a pass over the text, so text that is little else than credentials is dropped whole.
  return shaped.size > 2000 ? REDACTED : replaceSecrets(text, [...known, ...shaped]);
}

/**
 * Thorough: the credentials in `text`, by the same shapes and by secretlint's detectors, also inside base64.
 * In `code`, what is assigned to a name like `token` counts only if it is a long string with digits.
 */
export async function findSecrets(text: string, { code = false } = {}): Promise<string[]> {
  const encoded = [...new Set(text.match(/[A-Za-z0-9+/_-]{24,}/g))]
    .map((run) => ({ run, plain: Buffer.from(run, 'base64').toString('latin1') }))
    .filter(({ plain }) => /^[\t\n\r -~]+$/.test(plain));
  const whole = [text, ...encoded.map(({ plain }) => plain)].join('\n');
  const found = [...shapedSecrets(whole, code), ...(await lint(whole))];
  const hidden = encoded.filter(({ plain }) => found.some((secret) => plain.includes(secret)));
  return [...new Set([...found, ...hidden.map(({ run }) => run)])];
}

/** `redactSecrets`, with the detectors of `findSecrets`. */
export async function scrubSecrets(text: string, known: Iterable<string> = []): Promise<string> {
  return replaceSecrets(text, [...known, ...(await findSecrets(text))]);
}

async function lint(content: string): Promise<string[]> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler keeps every mark for the life of the process.
  secretLintProfiler.setEnabled(false);
  // That rule lets a comment in the scanned text switch the others off.
  const rules = preset.rules.filter((rule) => !rule.meta.id.endsWith('filter-comments'));
  const { messages } = await lintSource({
    source: { content, filePath: 'text.txt', ext: '.txt', contentType: 'text' },
    options: { config: { rules: rules.map((rule) => ({ id: rule.meta.id, rule })) }, noPhysicFilePath: true },
  });
  // Some rules report a range that starts at the key's name, so the value in the message is preferred.
  return messages.flatMap(({ data, range }) => {
    const quoted = Object.values(data ?? {}).filter(
      (value): value is string => typeof value === 'string' && value.length >= 16 && content.includes(value),
    );
    return quoted.length > 0 ? quoted : [content.slice(range[0], range[1])];
  });
}
