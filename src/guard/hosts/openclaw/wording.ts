import { oneLine, singleSpaced, truncate } from '../../../core/text.ts';
import { disableLink, renderedLinks } from '../../flow/rendered-links.ts';
import { redact } from '../../flow/secrets.ts';
import { linksIn, parseLink } from '../../flow/values.ts';

/** No more of a text than this is looked at. */
export const MAX_READ = 4000;
/** The part of a link that no shell would take for anything but one word. */
const PLAIN_REST = /^[^\s;&|$()<>\\]*(?:&\w+=[^\s;&|$()<>\\]*)*/;

/** Models read these characters, and no chat shows them. */
const INVISIBLE = /[\u{e0000}-\u{e01ef}]+/gu;
const [REDACTED, HIDDEN] = ['[redacted]', '[hidden characters]'];

/** Whatever follows a link in the same word stays, since it may be another command. */
function withDeadLinks(word: string, showsPath: boolean): string {
  const [link] = linksIn(word);
  // Without a scheme, a path or a third label, it is more likely a file or a name in code.
  if (!link || !/:\/|[/?]|\..*\./.test(link.text)) return word;
  const start = word.indexOf(link.text);
  const [plain] = PLAIN_REST.exec(link.text)!;
  const { host } = parseLink(plain);
  if (host === '') return disableLink(word);
  // As it is written, since a shell may take it for a file's path, in which ".." matters.
  const written = plain.slice(plain.startsWith('//') ? 2 : 0).replace('://', ':');
  const pathAt = written.search(/[/?#]/);
  const path = pathAt < 0 || written.length === pathAt + 1 ? '' : showsPath ? written.slice(pathAt) : '/…';
  const rest = withDeadLinks(word.slice(start + plain.length), showsPath);
  return `${word.slice(0, start)}${disableLink(host + path)}${rest}`;
}

/** Piece by piece between a shell's operators, so that a command cannot hide in what is taken for a password. */
function withoutSecrets(text: string, isSecret: (text: string) => boolean): string {
  const plain = text.replace(/[^;&|$()<>`]+/g, redact);
  if (!isSecret(plain)) return plain;
  const masked = plain.replace(/[^\s"';&|$()<>`/?]+/g, (word) => (isSecret(word) ? REDACTED : word));
  // A secret that is left was split into words. Each piece that `isSecret` knows has a digit.
  return isSecret(masked) ? masked.replace(/\w*\d\w*/g, REDACTED) : masked;
}

function safeLine(text: string, limit: number, isSecret: (text: string) => boolean, showsPaths: boolean): string {
  const read = truncate(singleSpaced(text), MAX_READ).replace(INVISIBLE, HIDDEN);
  const dead = withoutSecrets(read, isSecret).replace(/[^\s"'`]+/g, (word) => withDeadLinks(word, showsPaths));
  const line = oneLine(dead, limit);
  const isLive = renderedLinks(line).some(({ host }) => host !== '');
  // A link that is left was spelt with escapes or split by markup.
  return isLive
    ? oneLine(
        line
          .replace(/[.。．]/g, '·')
          .replaceAll(':', ': ')
          .replaceAll('&', '& '),
        limit,
      )
    : line;
}

/**
 * Text that the model or a stranger chose, as one line that is safe to send to the owner's chat. A chat service loads
 * links as soon as a message arrives, so it gives only their hosts, and nothing that is or looks like a credential.
 */
export function forChat(text: string, limit: number, isSecret = (_text: string) => false): string {
  return safeLine(text, limit, isSecret, false);
}

/** The same for text that the owner decides on. It shows links' paths, and where a line ends, as a shell's comment does. */
export function forDecision(text: string, isSecret: (text: string) => boolean): string {
  return safeLine(text.trim().replaceAll('\n', ' ⏎ '), MAX_READ, isSecret, true);
}

/** Whether a part of the text that such a line was made from cannot be read in it. */
export function leavesOut(line: string): boolean {
  return line.includes(REDACTED) || line.includes(HIDDEN);
}
