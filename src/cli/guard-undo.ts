import { ClawproofError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { undoableTurns, undoTurn } from '../guard/confine/undo.ts';
import { guardPaths } from '../guard/session/storage.ts';

export interface UndoOptions {
  list?: boolean;
}

const UNDONE = { made: 'removed', changed: 'restored', removed: 'restored' };
const MAX_LISTED = 20;

const print = (line: string): void => void process.stdout.write(`${line}\n`);
const shown = (path: string): string => oneLine(path, 4096);

function list(turns: ReturnType<typeof undoableTurns>): void {
  for (const { id, changes } of turns) {
    print(id);
    for (const { kind, path } of changes.slice(0, MAX_LISTED)) print(`  ${kind.padEnd(8)} ${shown(path)}`);
    if (changes.length > MAX_LISTED) print(`  and ${changes.length - MAX_LISTED} more`);
  }
}

/** Exits with 3 if a file had to be left as it is. */
export function undo(stateDir: string, wanted: string | undefined, options: UndoOptions): void {
  const store = guardPaths(stateDir).undo;
  const turns = undoableTurns(store).filter(
    ({ id }) => wanted === undefined || id === wanted || id.startsWith(`${wanted}-`),
  );
  const [turn] = turns;
  if (!turn && wanted !== undefined) {
    const hint = '`clawproof guard undo --list` shows the turns.';
    throw new ClawproofError('usage', `there is no turn "${oneLine(wanted)}" to undo`, { hint });
  }
  if (!turn) return print('There is nothing to undo.');
  if (options.list) return list(turns);
  print(`Undoing ${turn.id}`);
  for (const { kind, path, left, oldBytes } of undoTurn(store, turn.id)) {
    if (left === undefined) {
      print(`  ${UNDONE[kind].padEnd(8)} ${shown(path)}`);
      continue;
    }
    print(`  left     ${shown(path)}: ${oneLine(left)}${oldBytes ? `. Its old content is in ${shown(oldBytes)}` : ''}`);
    process.exitCode = 3;
  }
}
