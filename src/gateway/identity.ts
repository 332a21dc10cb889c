import { createHash, createPublicKey, generateKeyPairSync, sign } from 'node:crypto';
import type { GatewayClientOptions } from '@openclaw/gateway-client';

function rawPublicKey(pem: string): string {
  return createPublicKey(pem).export({ format: 'jwk' }).x ?? '';
}

/** A new Ed25519 device. A gateway grants no scopes to a remote client without one, and pairs it on loopback. */
export function newDevice(): Pick<GatewayClientOptions, 'deviceIdentity' | 'hostDeps'> {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519', {
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  const deviceId = createHash('sha256').update(rawPublicKey(publicKey), 'base64url').digest('hex');
  return {
    deviceIdentity: { deviceId, publicKeyPem: publicKey, privateKeyPem: privateKey },
    hostDeps: {
      signDevicePayload: (key, payload) => sign(null, Buffer.from(payload), key).toString('base64url'),
      publicKeyRawBase64UrlFromPem: rawPublicKey,
    },
  };
}
