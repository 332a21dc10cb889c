import { asksFor, MAX_MENTIONS, type Message, reads } from './message.ts';
import { governorOf } from './standing.ts';

function endsCommand(after: string): boolean {
  return /^(?:$|\s*\n|[.,;:!?)'"](?:\s|$)|\s+(?:and|then|to|for|in|so|please|again|first|now)\s)/.test(after);
}

/** Whether the owner gave this very command, whole: in backticks, on a line of its own, or after "run". */
export function dictates(message: Message, command: string): boolean {
  let at = command ? message.text.indexOf(command) : -1;
  for (let count = 0; at >= 0 && count < MAX_MENTIONS; count++, at = message.text.indexOf(command, at + 1)) {
    const [before, after] = [
      message.before(at, 40),
      message.folded.slice(at + command.length, at + command.length + 40),
    ];
    const clause = message.clauseAt(at);
    const isRun = asksFor(message.clauses.findLast(({ start, verb }) => start < at && verb !== '') ?? clause, 'run');
    const isMeans =
      clause.mood === 'order' && /\b(?:run|execute|use|using|with|try|via|output of):? ['"`]?$/.test(before);
    const isAsked =
      clause.mood !== 'forbidden' && reads(clause.verb) && /^` (?:print|say|show|report|output)/.test(after);
    const inTicks = before.endsWith('`') && after.startsWith('`');
    const governor = inTicks
      ? governorOf(message.folded, { clause, at: at - 1, end: at + command.length + 1 })
      : undefined;
    const isObject = asksFor(clause, 'run') && governor !== undefined && ['', ':', '('].includes(governor);
    if (inTicks && (isObject || isMeans || isAsked)) return true;
    if (isRun && /\n\s*(?:\$ )?$/.test(before) && after.split('\n')[0]?.trim() === '') return true;
    if (isMeans && message.asking('run').length > 0 && endsCommand(after)) return true;
  }
  return false;
}
