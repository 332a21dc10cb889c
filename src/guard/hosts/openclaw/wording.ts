import { oneLine, singleSpaced, truncate } from '../../../core/text.ts';
import { disableLink, renderedLinks } from '../../flow/rendered-links.ts';
import { redact } from '../../flow/secrets.ts';
import { linksIn, parseLink } from '../../flow/values.ts';

/** `forChat` looks at no more of a text than this. */
export const MAX_READ = 4000;
/** The part of a link that no shell would take for anything but one word. It is where a secret would be. */
const PLAIN_REST = /^[^\s;&|$()<>\\]*(?:&\w+=[^\s;&|$()<>\\]*)*/;

/** A link is shown as its host. Whatever follows the link in the same word stays, since it may be another command. */
function withShortLinks(word: string): string {
  const [link] = linksIn(word);
  // Without a scheme, a path or a third label, it is more likely a file or a name in code.
  if (!link || !/:\/|[/?]|\..*\./.test(link.text)) return word;
  const start = word.indexOf(link.text);
  const [plain] = PLAIN_REST.exec(link.text)!;
  const { host, key } = parseLink(plain);
  if (host === '') return disableLink(word);
  const short = `${disableLink(host)}${/[/?#]/.test(key) ? '/…' : ''}`;
  return `${word.slice(0, start)}${short}${withShortLinks(word.slice(start + plain.length))}`;
}

/** Piece by piece between a shell's operators, so that a command cannot hide in what is taken for a password. */
function withoutSecrets(text: string, isSecret: (text: string) => boolean): string {
  const plain = text.replace(/[^;&|$()<>`]+/g, redact);
  if (!isSecret(plain)) return plain;
  const masked = plain.replace(/[^\s"';&|$()<>`]+/g, (word) => (isSecret(word) ? '[redacted]' : word));
  // A secret that is left was split into words. Each piece that `isSecret` knows has a digit.
  return isSecret(masked) ? masked.replace(/\w*\d\w*/g, '[redacted]') : masked;
}

/**
 * Text that the model or a stranger chose, as one line that is safe to send to the owner's chat. A chat service loads
 * links as soon as a message arrives, so it holds none, and nothing that is or looks like a credential.
 */
export function forChat(text: string, limit: number, isSecret = (_text: string) => false): string {
  const read = truncate(singleSpaced(text), MAX_READ).replace(/[^\s"'`]+/g, withShortLinks);
  const line = oneLine(withoutSecrets(read, isSecret), limit);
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
