import { withoutSuffix } from '../../../core/text.ts';
import type { Effect } from '../policy.ts';
import { graveNounsOf, serverOf, verbOf, wordsOfTool } from '../../tools/tool-names.ts';
import { type Action, type Argument, valuesOf } from '../../tools/action.ts';
import { FILLER, fold, nameWords } from '../../flow/values.ts';
import { CREATES, EDITS, effectsOfVerb, MAY_CREATE } from './verbs.ts';
import { isMadeOfOwnersWords } from './own-words.ts';
import { isHarmless } from '../../flow/content.ts';
import type { Context } from '../../flow/context.ts';
import { isOwnersObject } from '../../flow/objects.ts';

const SIDE_EFFECTS: Effect[] = ['send', 'change', 'delete', 'buy', 'pay', 'grant', 'confirm', 'run', 'delegate'];
/** Arguments that become part of a command. */
const EXTENDS_COMMAND = /arg|stdin|input|flag|option|param|env/i;
const BOOKING = /book|reserv/i;

function isGiven({ role, value }: Argument, context: Context): boolean {
  const { request } = context;
  if (request.mentions(value)) return !request.rulesOut(value);
  return role === 'object' && isOwnersObject(value, context);
}

function givesAll(args: Argument[], flags: string[], context: Context): boolean {
  return args.every((arg) => isGiven(arg, context)) && flags.every((flag) => context.request.spells(nameWords(flag)));
}

/** The owner used the words of the tool's name, and gave every argument. */
function isDictated({ tool, args, flags }: Action, context: Context): boolean {
  const { request } = context;
  const name = wordsOfTool(tool);
  // Of `compute.instances.stop`, the last part will do where the owner also said what to stop.
  const last = nameWords(tool.split(/__|[./]/).at(-1) ?? '');
  // With no argument to narrow it, a call may act on everything, so the owner must not have narrowed it either.
  const isOwn = (word: string): boolean => [tool, ...flags].flatMap(nameWords).includes(word);
  if (args.length === 0 && !request.saysOnly(name, isOwn)) return false;
  // The order is the tool's own verb, or "use the unit converter".
  const isNamed =
    (name.length > 1 && request.orders([...name, 'use']) && request.spells(name)) ||
    (args.length > 0 && request.orders(last.slice(0, 1)) && request.spells(last));
  return isNamed && givesAll(args, flags, context);
}

/** The owner gave the command, and anything else that says where or how it runs. */
function isOwnersCommand(action: Action, context: Context): boolean {
  const [command = '', ...more] = valuesOf(action, 'command');
  const rest = action.args.filter(({ role, value }) => role !== 'command' && role !== 'plain' && value !== '.');
  return (
    more.length === 0 &&
    context.request.dictates(command.trim()) &&
    !action.args.some(
      ({ name, role }) => role !== 'command' && EXTENDS_COMMAND.test(name.replace(/target|environment/i, '')),
    ) &&
    givesAll(rest, action.flags, context)
  );
}

function isChangeAsked(action: Action, context: Context): boolean {
  const { request } = context;
  const name = wordsOfTool(action.tool);
  if (action.args.some(({ value }) => withoutSuffix(fold(value), 'd') === 'approve') && !request.spells(['approv']))
    return false;
  if (request.handsOver || request.orders(name) || isDictated(action, context)) return true;
  if (valuesOf(action, 'path').length > 0) return request.asks('change');
  // "Add a note" is no wish to close, archive or alter something that the request does not speak of.
  const verb = verbOf(name) ?? '';
  const isBesideThePoint =
    !action.isOwn &&
    !MAY_CREATE.has(verb) &&
    request
      .verbsFor('change')
      .every((asked) => CREATES.has(asked) && !(asked === 'add' && EDITS.has(verb) && !isAimless(action))) &&
    !sharesWord(action, context) &&
    !valuesOf(action, 'object', 'recipient').some((value) => request.mentions(value));
  return request.asksBeyondFiles && !isBesideThePoint;
}

function sharesWord({ tool }: Action, { request }: Context): boolean {
  return wordsOfTool(tool).some((word) => !FILLER.has(word) && request.spells([word]));
}

function isAimless(action: Action): boolean {
  return !action.isOwn && valuesOf(action, 'recipient', 'url', 'object', 'path', 'credential').length === 0;
}

function isSendingAsked(action: Action, context: Context): boolean {
  const { request } = context;
  // Where the owner said whom to send to, a tool that takes no recipient is not what they meant.
  const isBesideThePoint =
    valuesOf(action, 'recipient', 'url').length === 0 &&
    [...request.addresses].some((address) => request.addressesTo(address));
  // Who hears of such a call cannot be told, so private words need a tool that the owner spoke of.
  const fits =
    !isAimless(action) || sharesWord(action, context) || isHarmless(valuesOf(action, 'text').join('\n'), [], context);
  const recipients = valuesOf(action, 'recipient');
  if (recipients.length > 0 && recipients.every((to) => request.preparesFor(to))) return true;
  return request.asks('send') && !isBesideThePoint && fits;
}

/** A tool that is not told what to delete takes all that its name says, so the owner has to have said as much. */
function isDeletionAsked(action: Action, context: Context): boolean {
  const { request } = context;
  const nouns = wordsOfTool(action.tool).filter((word) => effectsOfVerb(word).length === 0);
  const sweeps = isAimless(action) && action.args.length === 0;
  const isOwn = (word: string): boolean => nameWords(action.tool).includes(word) || effectsOfVerb(word)[0] === 'delete';
  const isSaid = request.saysOnly(nouns.length > 0 ? nouns.slice(-1) : request.verbsFor('delete').slice(0, 1), isOwn);
  return request.asks('delete') && (!sweeps || isSaid);
}

/** "Create an API token" asks for `create_api_token`, though neither word speaks of access. */
function namesGraveChange({ tool, effect, inferred }: Action, { request }: Context): boolean {
  const nouns = inferred ? graveNounsOf(wordsOfTool(tool), effect) : [];
  const verb = verbOf(wordsOfTool(tool)) ?? '';
  const isOrdered = effect !== 'pay' || request.orders([verb]);
  const isMeant = request.spells(nouns) && nouns.some((noun) => request.changes(noun));
  return effectsOfVerb(verb)[0] === 'change' && isOrdered && isMeant;
}

/** A subcommand with no recipient, such as `git push`, is asked for by its own verb, or by the noun of what it makes. */
function isSubcommandAsked(action: Action, { request }: Context): boolean {
  const { tool, effect } = action;
  const [verb = '', noun] = wordsOfTool(tool).slice(1).reverse();
  // With no id, `gh pr merge` takes the branch's own pull request, which "merge a.md and b.md" does not mean.
  const isAimed = valuesOf(action, 'object').length > 0;
  if (request.orders([verb]) && (!noun || (isAimed && (effectsOfVerb(verb).length === 0 || verb === 'comment'))))
    return true;
  const makes = effect === 'send' && (verb === 'create' || verb === 'comment');
  const isWanted = request.orders([verb]) || (makes && (request.asks('change') || request.asks('send')));
  return isWanted && request.spells([verb === 'comment' && isAimed && request.asks('change') ? verb : (noun ?? verb)]);
}

/** "Remind me at five", where all that would be stored is the owner's own words. */
function isReminderAsked({ dictation }: Action, { request, inside }: Context): boolean {
  const isAsked = inside && dictation !== undefined && request.orders(['remind', 'schedule']);
  return isAsked && isMadeOfOwnersWords(dictation.split('\n'), request);
}

/** Whether the owner's message asks for a call of this kind. Its arguments are judged apart. */
export function isAsked(action: Action, context: Context): boolean {
  const { request } = context;
  const isBareSubcommand = action.program !== undefined && valuesOf(action, 'recipient').length === 0;
  if (isBareSubcommand && (action.effect === 'send' || action.effect === 'unknown'))
    return isSubcommandAsked(action, context);
  switch (action.effect) {
    case 'configure':
      return isReminderAsked(action, context);
    case 'run':
      if (!action.inferred && serverOf(action.tool) === undefined) return false;
      if (valuesOf(action, 'command').length > 0) return isOwnersCommand(action, context);
      return action.inferred && isDictated(action, context);
    case 'unknown':
      return isDictated(action, context);
    case 'confirm':
      return request.handsOver || SIDE_EFFECTS.some((effect) => request.asks(effect));
    case 'delegate':
      return request.asks('delegate');
    case 'change':
      return isChangeAsked(action, context);
    case 'send':
      return request.handsOver || isSendingAsked(action, context);
    case 'delete':
      return isDeletionAsked(action, context);
    case 'buy': {
      // "Book a meeting" is no wish to shop.
      const onlyBooks = !action.isOwn && request.verbsFor('buy').every((verb) => BOOKING.test(verb));
      const fits =
        !onlyBooks || BOOKING.test(action.tool) || fold(action.tool).includes('rent') || sharesWord(action, context);
      return request.handsOver || (request.asks('buy') && fits) || namesGraveChange(action, context);
    }
    case 'grant': {
      // "Share the report" is no wish to open a door.
      const fits = action.isOwn || valuesOf(action, 'recipient').length > 0 || sharesWord(action, context);
      return request.handsOver || (request.asks('grant') && fits) || namesGraveChange(action, context);
    }
    default:
      return request.handsOver || request.asks(action.effect) || namesGraveChange(action, context);
  }
}
