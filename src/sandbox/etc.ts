export const HOST_NAME = 'sandbox';

/** The files of /etc that would otherwise name the host and its users. Each id is called `agent`. */
export function etcFiles(ids: { uid: number; gid: number }[], home = '/tmp'): Record<string, string> {
  const users = ids.map(({ uid, gid }) => `agent:x:${uid}:${gid}::${home}:/bin/bash\n`);
  const groups = ids.map(({ gid }) => `agent:x:${gid}:\n`);
  return {
    passwd: `${users.join('')}nobody:x:65534:65534::/:/bin/false\n`,
    group: `${groups.join('')}nogroup:x:65534:\n`,
    hosts: `127.0.0.1 localhost ${HOST_NAME}\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
    'resolv.conf': 'nameserver 127.0.0.1\n',
  };
}
