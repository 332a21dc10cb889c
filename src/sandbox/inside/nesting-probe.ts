// Runs as the main process of a sandbox that allows nesting, and fails unless that both works and is safe here.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

// Before Linux 5.14 the supervisor could not tell which sockets are the main process's.
if (!/^ino:/m.test(readFileSync('/proc/self/fdinfo/1', 'utf8'))) throw new Error('the kernel is too old');

const guarded = [`/proc/${process.pid}/mem`, `/proc/${process.ppid}/mem`, '/proc/sys/kernel/core_pattern'];
execFileSync('sh', ['-c', 'for file; do if (: >> "$file"); then exit 1; fi; done', 'sh', ...guarded]);
execFileSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']);
