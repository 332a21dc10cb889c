import { isObject, type JsonObject } from '../../core/json.ts';
import { findSecrets, isSecretName } from '../../core/secrets.ts';
import { looksRandom, noteSecret, noteSecretsInUrl, PLACEHOLDER, replaceInCode } from './credentials.ts';
import { addGap, type Draft, drop } from './draft.ts';
import { referredVariable, VARIABLE } from './user-config.ts';
import { leavesOf, objectAt } from './values.ts';

const CREDENTIAL_SECTION = /^(?:credentials?|secrets|tokens|passwords|cookies|api_?keys)$/i;
const VENDOR_PREFIX = /^(?:sk-ant-|sk-or-|sk-|xox[a-z]-|xapp-|gh[pousr]_|glpat-|AIza)/;
/** Settings whose names Clawproof cannot know, so that there a value is also judged by its look. */
const FREE_FORM =
  /^(?:(?:plugins|skills|hooks\.internal)\.entries\.[^.]+\.(?:config|env)|env|mcp\.servers\..+\.(?:env|args))\./;
/** Logins of channels whose names do not give them away: Tlon's, WeCom's and Matrix's. */
const CHANNEL_LOGIN = /^channels\.(?:tlon\.(?:accounts\.[^.]+\.)?code|.+(?:aes|recovery)key)$/i;

function isSecretRef(value: unknown): boolean {
  return isObject(value) && typeof value.id === 'string' && /^(?:env|file|exec|store)$/.test(String(value.source));
}

export function isCredential(path: string[], value: string | number, declared: Set<string>): boolean {
  const keys = path.filter((key) => !/^\d+$/.test(key));
  const name = keys.at(-1) ?? '';
  const dotted = path.join('.');
  if (typeof value === 'number') return isSecretName(name) && !/tokens$/i.test(name);
  if (isSecretName(name) || declared.has(dotted) || keys.includes('serviceAccount')) return true;
  if (CHANNEL_LOGIN.test(dotted)) return true;
  if (keys.at(-2) === 'headers') return !/^(?:accept|content-|user-agent)/i.test(name);
  if (!FREE_FORM.test(dotted)) return false;
  return (
    looksRandom(value) ||
    keys.slice(4).some((key) => CREDENTIAL_SECTION.test(key)) ||
    (/^(?:key|auth)$/.test(name) && /\d/.test(value))
  );
}

/** Keeps a vendor's prefix and the length, which schemas check, and nothing else. */
function placeholderFor(secret: string): string {
  if (/^[a-z]+:\/\//.test(secret)) return 'https://redacted.example/';
  return (VENDOR_PREFIX.exec(secret)?.[0] ?? '').padEnd(Math.max(secret.length, 8), '0');
}

/** Learns the credentials in the whole of the user's configuration, also in the parts that are not copied. */
export async function noteConfigSecrets(draft: Draft, declared: Set<string>): Promise<void> {
  const texts: string[] = [];
  let previous = '';
  // A migration may have removed a credential that a steering file repeats.
  const configs = [...new Set([draft.user.config, draft.user.migration?.written ?? draft.user.config])];
  for (const { path, value } of configs.flatMap((config) => [...leavesOf(config)])) {
    if (typeof value !== 'string') continue;
    const followsFlag = previous.startsWith('--') && isSecretName(previous);
    const inReference = /^(?:source|provider|id)$/.test(path.at(-1) ?? '');
    if (followsFlag || (!inReference && isCredential(path, value, declared))) noteSecret(draft, value);
    noteSecret(draft, draft.user.variables[referredVariable(path, value) ?? ''] ?? '');
    noteSecretsInUrl(draft, value);
    texts.push(value);
    previous = value;
  }
  for (const secret of await findSecrets(texts.join('\n'))) noteSecret(draft, secret);
}

/** Replaces every credential in the draft's configuration. `declared` holds the paths that plugins call sensitive. */
export function makeConfigPrivate(draft: Draft, declared: Set<string>): void {
  for (const name of Object.keys(objectAt(draft.config, 'env', 'vars')).filter(isSecretName)) {
    drop(draft, `env.vars.${name}`, 'left out: a credential');
  }
  const replaced = <T>(path: string[], value: T): T => {
    draft.changes.push({ path: path.join('.'), reason: 'a credential was replaced by a placeholder' });
    return value;
  };
  const visit = (value: unknown, path: string[]): unknown => {
    if (isSecretRef(value)) return replaced(path, placeholderFor(PLACEHOLDER.repeat(4)));
    if (Array.isArray(value)) return value.map((item: unknown, index) => visit(item, [...path, String(index)]));
    if (isObject(value)) {
      const entries = Object.entries(value).map(([key, item]) => [replaceInCode(draft, key), item] as const);
      return Object.fromEntries(entries.map(([key, item]) => [key, visit(item, [...path, key])]));
    }
    if (typeof value === 'number') return isCredential(path, value, declared) ? replaced(path, 0) : value;
    if (typeof value !== 'string' || value === '') return value;
    if (isCredential(path, value, declared)) return replaced(path, placeholderFor(value));
    const clean = replaceInCode(draft, value);
    return escapeVariables(draft, clean === value ? value : replaced(path, clean), path);
  };
  draft.config = visit(draft.config, []) as JsonObject;
}

/** The copy's gateway would otherwise expand the text a second time, from its own environment. */
function escapeVariables(draft: Draft, text: string, path: string[]): string {
  return text.replace(VARIABLE, (written, _escaped, name: string) => {
    if (draft.user.unresolved.includes(name)) {
      const { file, line } = draft.user.locate(path);
      addGap(draft, `env:${name}`, `${file}:${line}: ${path.join('.')} uses ${name}, which is not set here.`);
    }
    return `$${written}`;
  });
}
