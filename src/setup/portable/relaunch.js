import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ensureNode, isAcceptedNode } from './node.js';

/** Set for a relaunched process, whose descriptor 3 is a line to its launcher. */
const RELAUNCHED = 'CLAWPROOF_RELAUNCHED';
const SIGNALS = /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']);
const SAME_SIGNAL_MS = 500;

/**
 * Runs this script again under another Node, passes signals on to it, and ends as it does.
 * @param {string} node
 * @returns {Promise<never>}
 */
async function relaunch(node) {
  const env = { ...process.env, [RELAUNCHED]: '1' };
  const child = spawn(node, process.argv.slice(1), { env, stdio: ['inherit', 'inherit', 'inherit', 'pipe'] });
  const line = /** @type {Socket} */ (child.stdio[3]).on('error', () => {});
  for (const signal of SIGNALS) process.on(signal, () => line.write(`${signal}\n`));
  const [code, signal] = /** @type {[number, NodeJS.Signals | null]} */ (await once(child, 'exit'));
  if (!signal) process.exit(code);
  process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
}

/** In a relaunched process: takes the launcher's signals, and dies with it. */
function followLauncher() {
  delete process.env[RELAUNCHED];
  /** @type {Map<string, number>} */
  const heard = new Map();
  for (const signal of SIGNALS) {
    const hear = () => {
      heard.set(signal, Date.now());
      if (process.listenerCount(signal) === 1) process.off(signal, hear).kill(process.pid, signal);
    };
    process.on(signal, hear);
  }
  const line = new Socket({ fd: 3 }).unref().on('close', () => process.kill(process.pid, 'SIGKILL'));
  // Ctrl-C reaches both processes, in either order, and must not count twice.
  const raise = async (/** @type {string} */ signal) => {
    const told = Date.now();
    await sleep(SAME_SIGNAL_MS / 2);
    // After a stall, timers fire before signals are read.
    await nextTurn();
    if (told - (heard.get(signal) ?? 0) > SAME_SIGNAL_MS) process.kill(process.pid, signal);
  };
  createInterface({ input: line })
    .on('error', () => {})
    .on('line', (signal) => void raise(signal));
}

/** Returns in a process whose Node OpenClaw accepts, which may be a second one. Exits with status 3 if there is none. */
export async function useAcceptedNode() {
  if (process.env[RELAUNCHED]) return followLauncher();
  if (isAcceptedNode(process.versions.node)) return;
  try {
    await relaunch(await ensureNode());
  } catch (error) {
    process.stderr.write(`clawproof: ${error instanceof Error ? error.message : String(error)}\n`);
    process.exit(3);
  }
}
