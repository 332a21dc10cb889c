import { userInfo } from 'node:os';

/** Who is asking, as the channel established it. Only an authenticator makes one, and never from a request's text. */
export interface Principal {
  channel: string;
  id: string;
  /** Only a person decides an approval. */
  kind: 'person' | 'agent';
  /** An owner reaches every job and may choose a budget. Anyone else reaches only the jobs that they submitted. */
  owner: boolean;
  /** The projects that the credential covers. Every project when absent. */
  projects?: readonly string[] | undefined;
}

/** `channel:id`, as it stands on jobs and in the audit log. No two principals share a name. */
export function principalName({ channel, id }: Pick<Principal, 'channel' | 'id'>): string {
  return `${encodeURIComponent(channel)}:${id}`;
}

/** The user that this process runs as, according to the operating system and not the environment. */
export function localPrincipal(): Principal {
  let id: string;
  try {
    id = userInfo().username;
  } catch {
    id = `uid-${process.getuid?.()}`;
  }
  return { channel: 'cli', id, kind: 'person', owner: true };
}
