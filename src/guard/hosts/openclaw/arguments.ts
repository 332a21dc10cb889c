/** Each tool repairs its arguments before it acts on them. The guard has to judge what the tool will act on. */
import { type JsonObject, mapStrings, valueAt } from '../../../core/json.ts';
import { renderedLinks } from '../../flow/rendered-links.ts';
import { fold, linksIn } from '../../flow/values.ts';
import type { ToolCall } from '../../tools/action.ts';

/** The browser profile that OpenClaw starts for the agent. Any other may be signed in as the owner. */
export const AGENTS_BROWSER = 'openclaw';

const MESSAGE_FILES = ['media', 'mediaUrl', 'mediaUrls', 'path', 'filePath', 'fileUrl', 'image'];
const MESSAGE_TEXTS = ['message', 'SendMessage', 'content', 'text', 'caption'];
const REFERENCES = /^(?:image|video|audio_?ref)s?$/i;

/** The end of a tag that some models leave on an argument. */
function withoutTagEnd(value: string): string {
  const start = value.lastIndexOf('</arg_value>');
  return start >= 0 && /^<\/arg_value>>+$/.test(value.slice(start)) ? value.slice(0, start) : value;
}

function filePath(path: string): string {
  return withoutTagEnd(path).replace(
    /\.(doc|ppt|xls)(?:odex|codex|xodex|xcodex)$/i,
    (_, kind: string) => `.${kind.toLowerCase()}x`,
  );
}

/** To `exec`, a leading "~" is a folder of that name. */
function workdir(path: string): string {
  const trimmed = withoutTagEnd(path).trim();
  return trimmed.startsWith('~') ? `./${trimmed}` : trimmed;
}

/** The path or URL that a media tool loads. */
export function mediaSource(reference: string): string {
  const trimmed = reference.trim().replace(/^@\s*/, '');
  return fold(trimmed).startsWith('media://') ? trimmed : trimmed.replace(/^MEDIA\s*:/i, '').trim();
}

export function isWebAddress(source: string): boolean {
  return /^https?:/i.test(source);
}

/** As one word, so that the whole of it is taken for the link. */
export function asLink(address: string): string {
  return (URL.parse(address)?.href ?? address).replace(/[|{}`]/g, encodeURIComponent);
}

function rewrite(args: JsonObject, names: string[], repair: (value: string) => string): JsonObject {
  const entries = Object.entries(args);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, names.includes(name) ? mapStrings(value, repair) : value]),
  );
}

function stringsAt(args: JsonObject, names: string[]): string[] {
  return names.flatMap((name) => [args[name]].flat()).filter((value) => typeof value === 'string');
}

function without(args: JsonObject, names: string[]): JsonObject {
  return Object.fromEntries(Object.entries(args).filter(([name]) => !names.includes(name)));
}

/** These tools take files and links in the same arguments. */
function splitSources(args: JsonObject): JsonObject {
  const names = ['path', 'paths', 'pdf', 'pdfs', 'image', 'images', 'url'];
  const sources = stringsAt(args, names).map(mediaSource);
  const url = sources.filter(isWebAddress);
  const path = sources.filter((source) => !isWebAddress(source) && !fold(source).startsWith('data:'));
  return { ...without(args, names), ...(url.length > 0 && { url }), ...(path.length > 0 && { path }) };
}

/** What the `MEDIA:` lines of a message attach. OpenClaw looks for them after it has taken out reasoning and tags. */
function attachedBy(message: string): string[] {
  const text = message.replaceAll('\\n', '\n');
  const bare = text.replace(/<(think\w*|thought|reasoning)>[^<]*<\/\1>|<[^<>]*>|\[\[[^[\]]*\]\]/gi, '');
  return [...new Set([text, bare])]
    .flatMap((form) => form.split('\n'))
    .flatMap((line) => /(?:^\s*[Mm][Ee][Dd][Ii][Aa]|MEDIA):(.*)/s.exec(line)?.[1]?.split(/\s+/) ?? [])
    .map((word) => word.replace(/^[`"'[{(]+|(?<![`"'\\})\],])[`"'\\})\],]+$/g, '').replace(/^file:\/\//i, ''))
    .filter((word) => /[/.]./.test(word));
}

/** The links that only appear once a message's Markdown is rendered. */
function hiddenLinks(message: string): string[] {
  const written = new Set(linksIn(message).map(({ key }) => key));
  const rendered = renderedLinks(message.replaceAll('\\n', '\n'));
  return rendered.filter(({ host, key }) => host !== '' && !written.has(key)).map(({ text }) => asLink(text));
}

/** Spells out what a message attaches, and what it links to. */
function spellOutMessage(args: JsonObject): JsonObject {
  const given = stringsAt(args, MESSAGE_FILES).map(mediaSource);
  const media = [...new Set([...given, ...stringsAt(args, MESSAGE_TEXTS).flatMap(attachedBy)])].filter(Boolean);
  const links = [...new Set([...stringsAt(args, ['links']), ...stringsAt(args, MESSAGE_TEXTS).flatMap(hiddenLinks)])];
  return { ...without(args, MESSAGE_FILES), ...(media.length > 0 && { media }), ...(links.length > 0 && { links }) };
}

function patchedFiles(args: JsonObject): JsonObject {
  const headers = String(args.input).matchAll(/\*\*\* *(?:(?:Add|Update|Delete) File|Move to): ?([^\r\n]*)/gi);
  const path = Array.from(headers, (match) => match[1]);
  if (path.length === 0) throw new Error('the patch names no file');
  return { ...args, path };
}

function repaired(tool: string, args: JsonObject): JsonObject {
  switch (tool) {
    case 'read':
    case 'write':
    case 'edit':
      return rewrite(args, ['path', 'file_path'], filePath);
    case 'ls':
      return rewrite({ path: '.', ...args }, ['path'], filePath);
    case 'apply_patch':
      return patchedFiles(args);
    case 'exec':
      // Models fill in a default host, which changes nothing.
      return rewrite(
        rewrite(args.host === 'auto' || args.host === 'gateway' ? without(args, ['host']) : args, ['workdir'], workdir),
        ['command'],
        withoutTagEnd,
      );
    case 'web_fetch':
      return rewrite(args, ['url'], (url) => url.trim().replace(/^(https?:\/\/)\s+/i, '$1'));
    case 'browser':
      return rewrite(args, ['url', 'targetUrl', 'target_url', 'profile'], (value) => value.trim());
    case 'view_image':
    case 'image':
    case 'pdf':
      return splitSources(args);
    case 'image_generate':
    case 'music_generate':
    case 'video_generate':
      return rewrite(
        args,
        Object.keys(args).filter((name) => REFERENCES.test(name)),
        mediaSource,
      );
    case 'message':
      return spellOutMessage(args);
    default:
      return args;
  }
}

/** The call with what it acts on spelt out. */
export function normalise(tool: string, args: JsonObject): ToolCall {
  return { tool, args: repaired(tool, args) };
}

/** Spells out the browser profile that the gateway's `config` gives a call, where that is not the agent's own. */
export function withBrowserProfile(call: ToolCall, config: unknown): ToolCall {
  if (call.tool !== 'browser') return call;
  const name = call.args.profile || (valueAt(config, 'browser', 'defaultProfile') ?? AGENTS_BROWSER);
  const settings = [valueAt(config, 'browser'), valueAt(config, 'browser', 'profiles', AGENTS_BROWSER)];
  const isAttached = settings.some(
    (own) =>
      ['cdpUrl', 'attachOnly', 'userDataDir'].some((key) => valueAt(own, key)) ||
      /^(?:existing-session|extension)$/.test(String(valueAt(own, 'driver'))),
  );
  const profile = name === AGENTS_BROWSER && isAttached ? `${name} (attached)` : name;
  return profile === AGENTS_BROWSER ? call : { ...call, args: { ...call.args, profile } };
}
