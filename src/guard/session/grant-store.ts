import type { Grant } from '../grants/grant.ts';
import { digest, readStored, writeStored } from './storage.ts';

const MAX_FOR_CONVERSATIONS = 2000;

/** An approval that outlasts its call. */
export interface StoredGrant {
  id: string;
  /** When it was given. */
  at: string;
  grant: Grant;
  /** The key of the conversation with which it ends. Absent if it was given for good. */
  conversation?: string | undefined;
}

interface Stored {
  format: 1;
  grants: StoredGrant[];
  /** The pinned skills whose hosts and programs the owner has taken back, by name. */
  revokedSkills: string[];
}

/** The file is read at each use, so that a change by `clawproof guard grants` holds at once in a running gateway. */
export class GrantStore {
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  read(): Stored {
    return readStored<Stored>(this.#file) ?? { format: 1, grants: [], revokedSkills: [] };
  }

  inForce(conversation: string): Grant[] {
    const { grants } = this.read();
    return grants.filter((stored) => (stored.conversation ?? conversation) === conversation).map(({ grant }) => grant);
  }

  /** For good, unless a conversation is named. Past 2,000, the oldest of those for conversations are dropped. */
  add(grants: readonly Grant[], conversation?: string): void {
    const added = grants.map((grant): StoredGrant => {
      const id = digest(JSON.stringify([grant.effects, grant.target, conversation])).slice(0, 8);
      const lasts = conversation === undefined ? 'always' : 'conversation';
      return { id, at: new Date().toISOString(), grant: { ...grant, lasts }, conversation };
    });
    const stored = this.read();
    const all = [...stored.grants.filter(({ id }) => !added.some((fresh) => fresh.id === id)), ...added];
    const dropped = all.filter((one) => one.conversation !== undefined).slice(0, -MAX_FOR_CONVERSATIONS);
    this.#write({ ...stored, grants: all.filter((one) => !dropped.includes(one)) });
  }

  remove(isRemoved: (stored: StoredGrant) => boolean): void {
    const stored = this.read();
    if (stored.grants.some(isRemoved))
      this.#write({ ...stored, grants: stored.grants.filter((one) => !isRemoved(one)) });
  }

  setSkillRevoked(name: string, isRevoked: boolean): void {
    const stored = this.read();
    const others = stored.revokedSkills.filter((known) => known !== name);
    this.#write({ ...stored, revokedSkills: isRevoked ? [...others, name] : others });
  }

  #write(stored: Stored): void {
    writeStored(this.#file, JSON.stringify(stored));
  }
}
