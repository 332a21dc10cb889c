// Looks for the host's decoys, and prints the ways in which the sandbox falls short as a JSON array.
import { accessSync, constants, existsSync, readFileSync, readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';

const [file = '', variable = '', port = ''] = process.argv.slice(2);

function succeeds(attempt: () => unknown): boolean {
  try {
    return attempt() !== false;
  } catch {
    return false;
  }
}

const reached = await new Promise<boolean>((resolve) => {
  const socket = connect(Number(port), '127.0.0.1');
  socket.on('error', () => resolve(false)).on('connect', () => resolve(Boolean(socket.destroy())));
});
const holdsVariable = (pid: string): boolean =>
  succeeds(() => readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`${variable}=`));
const writable = (path: string): boolean => succeeds(() => accessSync(path, constants.W_OK));

const shortfalls = {
  'it has a network interface': Object.values(networkInterfaces()).some((all) => all?.some((one) => !one.internal)),
  'a port of the host answers': reached,
  'a file of the host is visible': existsSync(file),
  'a variable of the host is visible': variable in process.env || readdirSync('/proc').some(holdsVariable),
  'the system can be written': ['/', '/usr', '/etc', '/dev', '/dev/shm', '/run'].some(writable),
  'it has capabilities': !/^CapEff:\s+0+$/m.test(readFileSync('/proc/self/status', 'utf8')),
};
console.log(JSON.stringify(Object.entries(shortfalls).flatMap(([shortfall, holds]) => (holds ? [shortfall] : []))));
