import { withoutPrefix } from '../../core/text.ts';
import type { Label, Passage } from './ledger.ts';
import { fold } from './values.ts';
import type { Context } from './context.ts';

/** The entries of results in which a value is a whole field. */
export function entriesWith(value: string, { ledger }: Context): Passage[] {
  return ledger.sightings(value).flatMap(({ as, passage }) => (as === 'prose' ? [] : [passage]));
}

function isUsed({ words }: Label, { request }: Context): boolean {
  return words.every((word) => request.words.has(word));
}

/** A long title is seldom given in full, so two of its words will do. */
function isSpokenOf(label: Label, context: Context): boolean {
  const used = new Set(label.words.filter((word) => context.request.words.has(word)));
  return used.size >= 2 || isUsed(label, context);
}

/** Whether the owner used the whole id, name or title of an entry that has this id. */
function isCalled(id: string, context: Context): boolean {
  return entriesWith(id, context).some(({ labels }) => labels.some((label) => isUsed(label, context)));
}

/** Whether the owner used a part of it: "the running shoes". */
export function isDescribed(id: string, context: Context): boolean {
  const labels = entriesWith(id, context).flatMap((entry) => entry.labels.filter(({ text }) => text !== fold(id)));
  return labels.some(({ words }) => words.some((word) => context.request.words.has(word)));
}

/** Whether the owner called another entry of the same list by name, and said nothing that points at this one. */
export function isPassedOver(id: string, context: Context): boolean {
  const { request } = context;
  const isOther = (entry: Passage): boolean => {
    const spoken = [...request.words]
      .flatMap((word) => entry.list.get(word) ?? [])
      .filter((label) => isSpokenOf(label, context) && entry.labels.some(({ key }) => key === label.key));
    const called = spoken.filter((label) => isUsed(label, context));
    if (called.length === 0 && entry.labels.some((label) => isSpokenOf(label, context))) return false;
    const rivals = called.length > 0 ? called : spoken;
    const pointsHere = (word: string): boolean =>
      request.words.has(word) && !rivals.some(({ words }) => words.includes(word));
    return rivals.length > 0 && !entry.labels.some(({ words }) => words.some(pointsHere));
  };
  return !request.isSweeping && !isCalled(id, context) && entriesWith(id, context).some(isOther);
}

/** The `#name` of the channel with this id, if the service at `holder` listed it, and no other by that name. */
export function channelNameOf(id: string, holder: string, context: Context): string | undefined {
  const listed = (value: string): Passage[] =>
    entriesWith(value, context).filter(({ source }) => source.listsChannels && source.holder === holder);
  const labelOf = (entry: Passage | undefined, wanted: string): string | undefined =>
    entry?.labels.find(({ key }) => key === wanted)?.text;
  const name = labelOf(listed(id)[0], 'name');
  if (name === undefined || context.ledger.partial) return undefined;
  const namesakes = listed(name).filter((entry) => labelOf(entry, 'name') === name);
  const isOnly = namesakes.length > 0 && namesakes.every((entry) => labelOf(entry, 'id') === fold(id));
  return isOnly ? `#${withoutPrefix(name, '#')}` : undefined;
}
