/** Runs the tests, and finds out whether they load some files of the checkout, by spoiling those files. */
import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkOut } from '../workspace/checkout.ts';
import { type CommandResult, runCommand } from '../workspace/command.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Policy } from '../policy.ts';

export type Test = NonNullable<Policy['test']>;

export type Sight = 'loaded' | 'not loaded' | 'unknown';

interface Spoiling {
  paths: string[];
  /** Whether the added code raises, or is the same code with a condition that never holds. */
  raises: boolean;
  nonce: string;
  /** Puts the code before a file's last statement, and not after it, since that statement may end the process. */
  beforeLast: boolean;
}

/** A line at the left margin that starts a statement. A wrong guess can only fail to show that a file is loaded. */
const STATEMENT = /^(?!(?:else|elif|except|finally|catch|rescue|ensure|end)\b)[A-Za-z_]/gm;

/**
 * For each language: valid code that raises when `condition` holds. It joins its message as it runs, so a tool that
 * only quotes the file never prints the marker. Python's error is the one that tests are likeliest to swallow.
 */
const RAISERS: [RegExp, (condition: string, nonce: string) => string][] = [
  [
    /\.([cm]?[jt]s|[jt]sx)$/,
    (condition, nonce) =>
      `/* eslint-disable */\n// biome-ignore format: added for one run\n// prettier-ignore\nif (Date.now() ${condition}) throw new Error(['spoiled', '${nonce}'].join('-'));`,
  ],
  [
    /\.py$/,
    (condition, nonce) =>
      `\n# fmt: off\nif len(__name__) ${condition}:\n    raise ModuleNotFoundError("-".join(["spoiled", "${nonce}"]))\n# fmt: on`,
  ],
  [/\.rb$/, (condition, nonce) => `raise ['spoiled', '${nonce}'].join('-') if Time.now.to_i ${condition}`],
];

function raiserFor(path: string): (typeof RAISERS)[number][1] | undefined {
  return RAISERS.find(([name]) => name.test(path))?.[1];
}

/** Adds code to a file's text, with the blank lines and line endings that a formatter expects there. */
export function withCode(text: string, code: string, beforeLast: boolean): string {
  const at = (beforeLast ? [...text.matchAll(STATEMENT)].at(-1)?.index : undefined) ?? text.length;
  const head = text.slice(0, at);
  const lines = head === '' ? `${code.trimStart()}\n` : `${/\n\r?\n$/.test(head) ? code.trimStart() : `\n${code}`}\n`;
  return head + (text.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines) + text.slice(at);
}

/** The code goes late in a file, so a file that raises by itself never counts as loaded. Any other file is overwritten. */
async function spoil(directory: string, { paths, raises, nonce, beforeLast }: Spoiling): Promise<void> {
  for (const path of paths) {
    const file = join(directory, path);
    const code = raiserFor(path)?.(raises ? '> 0' : '< 0', nonce);
    if (code) await writeFile(file, withCode(await readFile(file, 'latin1'), code, beforeLast), 'latin1');
    else if (raises) await writeFile(file, ')]} spoiled by Clawproof {[(\n');
  }
}

/** Runs the owner's test command on a checkout that is then thrown away. */
export async function runTests(
  workspace: Workspace,
  { test, tree, spoiling }: { test: Test; tree: string; spoiling?: Spoiling },
): Promise<CommandResult> {
  await using checkout = await checkOut(workspace, { name: 'validation', tree, writable: true });
  if (spoiling) await spoil(checkout.directory, spoiling);
  const marker = spoiling && `spoiled-${spoiling.nonce}`;
  return await runCommand(workspace, { ...test, what: 'The tests', mounts: checkout.mounts, marker });
}

interface Trial {
  test: Test;
  tree: string;
  paths: string[];
}

/** A failure that does not show the marker may be a formatter's, so it counts only if the harmless edit passes. */
async function sightOf(workspace: Workspace, { test, tree, paths }: Trial, beforeLast: boolean): Promise<Sight> {
  const spoiling = { paths, beforeLast, nonce: randomBytes(6).toString('hex') };
  const spoiled = await runTests(workspace, { test, tree, spoiling: { ...spoiling, raises: true } });
  if (spoiled.status === 0) return 'not loaded';
  if (spoiled.sawMarker || !paths.some(raiserFor)) return 'loaded';
  const harmless = await runTests(workspace, { test, tree, spoiling: { ...spoiling, raises: false } });
  return harmless.status === 0 ? 'loaded' : 'unknown';
}

/** Whether tests that pass on `tree` fail because these plain files are spoiled. */
export async function testsLoad(workspace: Workspace, trial: Trial): Promise<Sight> {
  const sight = await sightOf(workspace, trial, false);
  if (sight !== 'not loaded' || !trial.paths.some(raiserFor)) return sight;
  return (await sightOf(workspace, trial, true)) === 'loaded' ? 'loaded' : sight;
}

export const FAIL_ON_ANY_EDIT = 'the tests fail even on a harmless edit, as they do if a formatter runs before them';
