/** Runs the tests, and finds out whether they load some files of the checkout, by spoiling those files. */
import { randomBytes } from 'node:crypto';
import { appendFile, writeFile } from 'node:fs/promises';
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
}

/**
 * For each language: valid code that raises when `condition` holds. It joins its message as it runs, so a tool that
 * only quotes the file never prints the marker. Python's error is the one that tests are likeliest to swallow.
 */
const RAISERS: [RegExp, (condition: string, nonce: string) => string][] = [
  [
    /\.([cm]?[jt]s|[jt]sx)$/,
    (condition, nonce) =>
      `/* eslint-disable */\n// prettier-ignore\nif (Date.now() ${condition}) throw new Error(['spoiled', '${nonce}'].join('-'));`,
  ],
  [
    /\.py$/,
    (condition, nonce) =>
      `\nif len(__name__) ${condition}:\n    raise ModuleNotFoundError("-".join(["spoiled", "${nonce}"]))`,
  ],
  [/\.rb$/, (condition, nonce) => `raise ['spoiled', '${nonce}'].join('-') if Time.now.to_i ${condition}`],
];

function raiserFor(path: string): (typeof RAISERS)[number][1] | undefined {
  return RAISERS.find(([name]) => name.test(path))?.[1];
}

/** The code goes at the end of a file, so the file has to run to its end. Any other file is overwritten. */
async function spoil(directory: string, { paths, raises, nonce }: Spoiling): Promise<void> {
  for (const path of paths) {
    const code = raiserFor(path)?.(raises ? '> 0' : '< 0', nonce);
    if (code) await appendFile(join(directory, path), `\n${code}\n`);
    else if (raises) await writeFile(join(directory, path), ')]} spoiled by Clawproof {[(\n');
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

/**
 * Whether tests that pass on `tree` fail because these plain files are spoiled. A failure that does not show the
 * marker may be a formatter's or a checksum's, so it counts only if the harmless form of the same edit passes.
 */
export async function testsLoad(
  workspace: Workspace,
  { test, tree, paths }: { test: Test; tree: string; paths: string[] },
): Promise<Sight> {
  const nonce = randomBytes(6).toString('hex');
  const spoiled = await runTests(workspace, { test, tree, spoiling: { paths, nonce, raises: true } });
  if (spoiled.status === 0) return 'not loaded';
  if (spoiled.sawMarker || !paths.some(raiserFor)) return 'loaded';
  const harmless = await runTests(workspace, { test, tree, spoiling: { paths, nonce, raises: false } });
  return harmless.status === 0 ? 'loaded' : 'unknown';
}

export const FAIL_ON_ANY_EDIT = 'the tests fail even on a harmless edit, as they do if a formatter runs before them';
