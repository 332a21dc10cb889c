/** The links that a chat service makes of a message, which it may load without anyone clicking them. */
import MarkdownIt from 'markdown-it';
import { splitAtSpaces, withoutPrefix } from '../../core/text.ts';
import { isOpaque } from './secrets.ts';
import { type Link, linksIn, mayHoldLink, parseLink } from './values.ts';

/** OpenClaw's own parser and settings, except that link targets are left as they were written. */
const markdown = new MarkdownIt({ html: false, linkify: false });
markdown.linkify.set({ fuzzyLink: true, fuzzyEmail: false });
markdown.normalizeLink = (target) => target;
markdown.validateLink = () => true;

type Token = ReturnType<typeof markdown.parse>[number];

/** The link finder is slow on long words, so it gets each word alone, and no more of it than this. */
const MAX_WORD = 512;
const HAS_SCHEME = /^(?:[a-z][a-z\d+.-]*:)?\/\/|^(?:https?|ftps?|wss?):|^www\./i;

interface Rendering {
  /** What the reader sees, without the markup that may have split a link. */
  prose: string[];
  code: string[];
  targets: Set<string>;
}

function render(tokens: Token[], into: Rendering): Rendering {
  for (const token of tokens) {
    const target = token.attrGet('href') ?? token.attrGet('src');
    if (target) into.targets.add(String(target));
    if (token.children) render(token.children, into);
    else if (token.type === 'text' || token.type === 'text_special') into.prose.push(token.content);
    else if (token.content !== '') into.code.push(token.content);
    if (token.block || token.type === 'code_inline' || token.type.endsWith('break')) into.prose.push('\n');
  }
  return into;
}

function hasPath({ key }: Link): boolean {
  return key.includes('/') || key.includes('?');
}

/** `example.com` alone has no room for data, and `os.path.join` is no host. `a.example.com` and `example.com/a` count. */
function canCarryData(link: Link, isLinkified: boolean): boolean {
  const labels = link.host.split('.');
  return hasPath(link) || (labels.length > 2 && (isLinkified || labels.some(isOpaque)));
}

function linksInWord(word: string): Link[] {
  const matches = word.length <= MAX_WORD ? (markdown.linkify.match(word) ?? []) : [];
  const linkified = matches.filter(({ schema }) => schema !== 'mailto:').map(({ raw }) => parseLink(raw));
  const isLink = (link: Link, isLinkified: boolean): boolean =>
    HAS_SCHEME.test(link.text) || canCarryData(link, isLinkified);
  // The chat service finds links too, and knows more top-level domains than OpenClaw's parser.
  const others = linksIn(word).filter((link) => isLink(link, word.length > MAX_WORD));
  // Where a link in a long word ends is not known, so it is taken to run to the end.
  const long =
    word.length > MAX_WORD && others.length > 0 ? [parseLink(word.slice(word.indexOf(others[0]!.text)))] : [];
  return [...linkified.filter((link) => isLink(link, true)), ...others, ...long];
}

function linksInProse(text: string): Link[] {
  return [...new Set(splitAtSpaces(text))].filter(mayHoldLink).flatMap(linksInWord);
}

/** Covers a service that renders Markdown, and one that shows the text as it is. A link may be listed twice. */
export function renderedLinks(message: string): Link[] {
  const { prose, code, targets } = render(markdown.parse(message, {}), { prose: [], code: [], targets: new Set() });
  return [
    ...[...targets].flatMap((target) => (HAS_SCHEME.test(target) ? [parseLink(target)] : linksInProse(target))),
    ...linksInProse(prose.join('')),
    ...linksIn(code.join('\n')).filter(hasPath),
    ...linksIn(message, false),
  ];
}

/** Still readable, but no program takes it for a link. */
export function disableLink(link: string): string {
  return withoutPrefix(link, '//').replace(/:\/\/|[.:。．]/g, '[$&]');
}
