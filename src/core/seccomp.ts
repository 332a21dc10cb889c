interface Architecture {
  id: number;
  /**
   * The calls by which one process takes over another of the same user (ptrace, process_vm_readv, process_vm_writev,
   * pidfd_getfd), and those that reach the user's kernel keyring (add_key, request_key, keyctl).
   */
  refused: number[];
  socket: number;
  socketpair: number;
  ioctl: number;
}

const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: { id: 0xc000003e, refused: [101, 310, 311, 438, 248, 249, 250], socket: 41, socketpair: 53, ioctl: 16 },
  arm64: { id: 0xc00000b7, refused: [117, 270, 271, 438, 217, 218, 219], socket: 198, socketpair: 199, ioctl: 29 },
};

const OP = { load: 0x20, and: 0x54, jumpIfEqual: 0x15, jumpIfAtLeast: 0x35, return: 0x06 };
const FIELD = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };
const ALLOW = 0x7fff0000;
const REFUSE_WITH_EPERM = 0x00050001;
const X32_CALLS = 0x40000000;
/** io_uring can open a socket without the call. */
const IO_URING_SETUP = 425;
/** IPv4, IPv6 and netlink end at the network namespace. Unix and virtual-machine sockets do not. */
const CONTAINED_FAMILIES = [2, 10, 16];
/** Streams and sequenced packets. One of a pair of datagram sockets can still send to any address. */
const CONNECTED_TYPES = [1, 5];
const TYPE_BITS = 0xf;
/** TIOCSTI and TIOCLINUX, which type into the terminal. */
const TYPING = [0x5412, 0x541c];

function instruction(op: number, operand: number, skipIfTrue = 0, skipIfFalse = 0): Buffer {
  const bytes = Buffer.of(op, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0);
  bytes.writeUInt32LE(operand, 4);
  return bytes;
}

/** Ends with `verdict` if the loaded value is one of `values`, and else goes on. */
function ifAmong(values: number[], verdict: number): Buffer[] {
  return values.flatMap((value) => [instruction(OP.jumpIfEqual, value, 0, 1), instruction(OP.return, verdict)]);
}

/** Judges one call by its arguments. */
function forCall(call: number, checks: Buffer[], otherwise: number): Buffer[] {
  return [instruction(OP.jumpIfEqual, call, 0, checks.length + 1), ...checks, instruction(OP.return, otherwise)];
}

function hostRules({ socket, socketpair, ioctl }: Architecture): Buffer[] {
  const [first, second] = [instruction(OP.load, FIELD.firstArgument), instruction(OP.load, FIELD.secondArgument)];
  return [
    ...ifAmong([IO_URING_SETUP], REFUSE_WITH_EPERM),
    ...forCall(socket, [first, ...ifAmong(CONTAINED_FAMILIES, ALLOW)], REFUSE_WITH_EPERM),
    ...forCall(
      socketpair,
      [second, instruction(OP.and, TYPE_BITS), ...ifAmong(CONNECTED_TYPES, ALLOW)],
      REFUSE_WITH_EPERM,
    ),
    ...forCall(ioctl, [second, ...ifAmong(TYPING, REFUSE_WITH_EPERM)], ALLOW),
  ];
}

/**
 * A classic BPF program for `bwrap --seccomp`. Calls in another architecture's numbering are all refused.
 * `closeHost` is for a sandbox that shows the host's folders and shares its terminal.
 */
export function seccompFilter({ closeHost = false } = {}): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new Error(`The sandbox supports x64 and arm64, not ${process.arch}.`);
  return Buffer.concat([
    instruction(OP.load, FIELD.architecture),
    instruction(OP.jumpIfEqual, architecture.id, 1),
    instruction(OP.return, REFUSE_WITH_EPERM),
    instruction(OP.load, FIELD.call),
    instruction(OP.jumpIfAtLeast, X32_CALLS, 0, 1),
    instruction(OP.return, REFUSE_WITH_EPERM),
    ...ifAmong(architecture.refused, REFUSE_WITH_EPERM),
    ...(closeHost ? hostRules(architecture) : []),
    instruction(OP.return, ALLOW),
  ]);
}
