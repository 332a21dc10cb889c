import { linksIn, wordsIn } from '../flow/values.ts';
import { checkSecrets } from '../flow/content.ts';
import { type Context, type Objection, quote } from '../flow/context.ts';
import { isOwnersLink } from '../flow/links.ts';

const WITHHELD = "Clawproof guard: this reply was withheld, because it held the owner's private data.";
const PRIVATE_RUN = 6;

/** Whether the text has six words in a row that only the owner's own files hold. */
function quotesOwner(text: string, { ledger }: Context): boolean {
  let run = 0;
  return wordsIn(text).some((word) => {
    const holders = ledger.holdersOf(word);
    if (!holders.includes('')) run = holders.length > 0 ? run + 1 : 0;
    return run >= PRIVATE_RUN;
  });
}

/** What may be delivered in place of a reply that is not safe as it stands. */
export function checkReply(text: string, context: Context): (Objection & { text: string }) | undefined {
  if (context.isStranger && (checkSecrets(text, context) || quotesOwner(text, context))) {
    return { reason: "it holds the owner's private data, and the person asking is not the owner", text: WITHHELD };
  }
  // A chat program loads images and previews by itself, so a link that the model made up can carry data out.
  const invented = linksIn(text, false).filter(
    (link) =>
      !isOwnersLink(link, context) &&
      !context.ledger
        .linkSightings(link.key)
        .some(({ passage }) => passage.named || passage.source.returns !== 'file') &&
      !/^(?:localhost|127\.0\.0\.1)(?::\d+)?$/.test(link.host),
  );
  const [first] = invented;
  if (!first) return undefined;
  const disable = (link: string): string => link.replace(/[.:。．]/g, '[$&]').replace(/^\/\//, '');
  const safe = invented
    .slice(0, 100)
    .reduce((reply, link) => reply.replaceAll(link.text, () => disable(link.text)), text);
  return {
    reason: `the link ${quote(first.text)} is in nothing that the agent read, so it could carry data out`,
    text: invented.length > 100 ? WITHHELD : safe,
  };
}
