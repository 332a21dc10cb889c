import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { sha256 } from './digest.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const KEY = /v1:([0-9a-f]{64})/g;

export interface Sealed {
  key_id: string;
  sealed: Uint8Array;
}

const idOf = (key: Buffer): string => sha256(key).slice(0, 16);

/**
 * The keys that secrets are encrypted under, one a line. The first encrypts, and any decrypts. The file is read at
 * each use, so a running process follows a change of key.
 */
export class KeyFile {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  #read(): Buffer[] {
    const text = existsSync(this.path) ? readFileSync(this.path, 'utf8') : '';
    return [...text.matchAll(KEY)].map(([, hex = '']) => Buffer.from(hex, 'hex'));
  }

  #write(keys: Buffer[]): void {
    const draft = `${this.path}.${process.pid}.new`;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, keys.map((key) => `v1:${key.toString('hex')}\n`).join(''), { mode: 0o600, flush: true });
    renameSync(draft, this.path);
  }

  /** Puts a new key first. */
  add(): Buffer {
    const keys = this.#read();
    if (keys.length === 0 && existsSync(this.path))
      throw new ClawproofError('config', `${this.path} is not a key file`);
    const key = randomBytes(32);
    this.#write([key, ...keys]);
    return key;
  }

  /** Forgets every key but the first and those named. */
  retain(ids: string[]): void {
    this.#write(this.#read().filter((key, index) => index === 0 || ids.includes(idOf(key))));
  }

  /** `place` is bound to the result, so a value that is moved to another project or name does not open. */
  seal(value: string, place: string): Sealed {
    const key = this.#read()[0] ?? this.add();
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(place));
    const sealed = Buffer.concat([nonce, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
    return { key_id: idOf(key), sealed };
  }

  open({ key_id, sealed }: Sealed, place: string): string {
    const key = this.#read().find((key) => idOf(key) === key_id);
    const hint = 'Copy the key file from the machine that set the secret, or run `clawproof secrets remove`.';
    if (!key) throw new ClawproofError('config', `${this.path} lacks the key to the secret ${place}`, { hint });
    try {
      const cipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      cipher.setAAD(Buffer.from(place)).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([cipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]).toString();
    } catch (cause) {
      throw new ClawproofError('store', `the secret ${place} was altered`, { cause });
    }
  }
}
