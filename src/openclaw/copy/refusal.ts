import { oneLine } from '../../core/text.ts';
import { pathAsWritten, type UserConfig } from './user-config.ts';

const MAX_PROBLEMS = 30;
const ADVICE =
  'OpenClaw does not start with these, and does not migrate them. Correct them, or run `openclaw doctor --fix`, which can remove unknown keys.';
const PROBLEM = /^(?:[-×] )?(?:openclaw\.json:\d+ — )?(<root>|[\w$]+(?:\.[^\s.:[]+|\[(?:\d+|"[^"]*")\])*): (.+)$/;
const STEP = /\["([^"]*)"\]|([^.[\]]+)/g;

/**
 * OpenClaw's complaints about the copy's configuration, each at the file and line where the user wrote the setting.
 * Undefined if `output` holds none.
 */
export function explainRefusal(user: UserConfig, output: string): string | undefined {
  const start = output.search(/invalid config/i);
  const lines = start < 0 ? [] : output.slice(start).split('\n').slice(1);
  const problems = lines.flatMap((line) => {
    const [, where, message] = PROBLEM.exec(line.trim()) ?? [];
    if (!where || !message) return [];
    const path = where === '<root>' ? [] : [...where.matchAll(STEP)].map((step) => step[1] ?? step[2]!);
    const unknown = message.startsWith('Unrecognized key') ? [...message.matchAll(/"([^"]*)"/g)] : [];
    if (unknown.length === 0) return [{ path, message }];
    return unknown.map(([, key]) => ({ path: [...path, key!], message: 'OpenClaw has no such key' }));
  });
  const described = problems.map(({ path, message }) => {
    const { file, line } = user.locate(path);
    return `${file}:${line}: ${oneLine(`${pathAsWritten(user.migration?.written ?? user.config, path).join('.')}: ${message}`, 400)}`;
  });
  const all = [...new Set(described)];
  if (all.length === 0) return undefined;
  const more = all.length > MAX_PROBLEMS ? [`… and ${all.length - MAX_PROBLEMS} more`] : [];
  return [...all.slice(0, MAX_PROBLEMS), ...more, ADVICE].join('\n');
}
