import { checkSecrets } from './content.ts';
import { type Context, type Objection, quote } from './context.ts';
import { isOwnersLink } from './links.ts';
import { disableLink, renderedLinks } from './rendered-links.ts';
import { type Link, wordsIn } from './values.ts';

const WITHHELD = "Clawproof guard: this reply was withheld, because it held the owner's private data.";
const WITHHELD_LINKS = 'Clawproof guard: this reply was withheld, because its links could carry data out.';
const PRIVATE_RUN = 6;
const MAX_DISABLED = 100;

/** Whether the text has six words in a row that only the owner's own files hold. */
function quotesOwner(text: string, { ledger }: Context): boolean {
  let run = 0;
  return wordsIn(text).some((word) => {
    const holders = ledger.holdersOf(word);
    if (!holders.includes('')) run = holders.length > 0 ? run + 1 : 0;
    return run >= PRIVATE_RUN;
  });
}

/** A chat program loads images and previews by itself, so a link that the model made up can carry data out. */
function inventedLinks(text: string, context: Context): Link[] {
  const isSeen = ({ key }: Link): boolean =>
    context.ledger.linkSightings(key).some(({ passage }) => passage.named || passage.source.returns !== 'file');
  const links = new Map(renderedLinks(text).map((link) => [link.text, link]));
  return [...links.values()].filter(
    (link) => !isOwnersLink(link, context) && !isSeen(link) && !/^(?:localhost|127\.0\.0\.1)(?::\d+)?$/.test(link.host),
  );
}

/** Undefined if a link outlasts it, as one does that is spelt with escapes or split by markup. */
function withLinksDisabled(text: string, links: Link[], context: Context): string | undefined {
  if (links.length > MAX_DISABLED) return undefined;
  const disabled = links
    .toSorted((a, b) => b.text.length - a.text.length)
    .reduce((reply, link) => reply.replaceAll(link.text, () => disableLink(link.text)), text);
  return inventedLinks(disabled, context).some(({ host }) => host !== '') ? undefined : disabled;
}

/** What may be delivered in place of a reply that is not safe as it stands. In a group, the owner may share anything but a credential. */
export function checkReply(
  text: string,
  context: Context,
  inGroup: boolean,
): (Objection & { text: string }) | undefined {
  if (context.isStranger && (checkSecrets(text, context) || quotesOwner(text, context))) {
    return { reason: "it holds the owner's private data, and the person asking is not the owner", text: WITHHELD };
  }
  if (inGroup && context.ledger.secrets.foundIn(text)) {
    return { reason: "it carries a key or password from the owner's private data to a group", text: WITHHELD };
  }
  const invented = inventedLinks(text, context);
  const [first] = invented;
  return (
    first && {
      reason: `the link ${quote(first.text)} is in nothing that the agent read, so it could carry data out`,
      text: withLinksDisabled(text, invented, context) ?? WITHHELD_LINKS,
    }
  );
}
