/**
 * The calls by which one process takes over another of the same user (ptrace, process_vm_readv, process_vm_writev,
 * pidfd_getfd), and those that reach the user's kernel keyring (add_key, request_key, keyctl).
 */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, { id: number; refused: number[] }>> = {
  x64: { id: 0xc000003e, refused: [101, 310, 311, 438, 248, 249, 250] },
  arm64: { id: 0xc00000b7, refused: [117, 270, 271, 438, 217, 218, 219] },
};

const OP = { load: 0x20, jumpIfEqual: 0x15, jumpIfAtLeast: 0x35, return: 0x06 };
const FIELD = { call: 0, architecture: 4 };
const ALLOW = 0x7fff0000;
const REFUSE_WITH_EPERM = 0x00050001;
const X32_CALLS = 0x40000000;

function instruction(op: number, operand: number, skipIfTrue = 0, skipIfFalse = 0): Buffer {
  const bytes = Buffer.of(op, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0);
  bytes.writeUInt32LE(operand, 4);
  return bytes;
}

/** A classic BPF program for `bwrap --seccomp`. Calls in another architecture's numbering are all refused. */
export function seccompFilter(): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new Error(`The sandbox supports x64 and arm64, not ${process.arch}.`);
  const { id, refused } = architecture;
  return Buffer.concat([
    instruction(OP.load, FIELD.architecture),
    instruction(OP.jumpIfEqual, id, 0, refused.length + 3),
    instruction(OP.load, FIELD.call),
    instruction(OP.jumpIfAtLeast, X32_CALLS, refused.length + 1),
    ...refused.map((call, index) => instruction(OP.jumpIfEqual, call, refused.length - index)),
    instruction(OP.return, ALLOW),
    instruction(OP.return, REFUSE_WITH_EPERM),
  ]);
}
