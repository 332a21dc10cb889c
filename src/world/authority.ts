import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { AsnConvert, OctetString } from '@peculiar/asn1-schema';
import * as x509 from '@peculiar/asn1-x509';

const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_CACHED_HOSTS = 64;
const ECDSA_WITH_SHA256 = new x509.AlgorithmIdentifier({ algorithm: '1.2.840.10045.4.3.2' });
const COMMON_NAME = '2.5.4.3';

/** A throwaway certificate authority. Its key never leaves memory. */
export interface Authority {
  pem: string;
  contextFor(host: string): SecureContext;
}

interface Party {
  name: string;
  publicKey: KeyObject;
  privateKey: KeyObject;
}

export function createAuthority(): Authority {
  const root = newParty('Clawproof throwaway CA');
  const site = newParty('Clawproof world');
  const key = site.privateKey.export({ type: 'pkcs8', format: 'pem' });
  const contexts = new Map<string, SecureContext>();
  return {
    pem: issue(root, root, [
      extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true }), true),
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), true),
    ]),
    contextFor(host) {
      const context = contexts.get(host) ?? createSecureContext({ key, cert: issue(site, root, siteExtensions(host)) });
      if (contexts.size >= MAX_CACHED_HOSTS) contexts.clear();
      contexts.set(host, context);
      return context;
    },
  };
}

function newParty(name: string): Party {
  return { name, ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) };
}

function siteExtensions(host: string): x509.Extension[] {
  const name = new x509.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host });
  return [
    extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: false }), true),
    extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), true),
    extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
    extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName([name])),
  ];
}

/** Strict verifiers, such as Python's, want both key identifiers and a positive serial number. */
function issue(subject: Party, issuer: Party, extensions: x509.Extension[]): string {
  const keyIdentifier = new x509.KeyIdentifier(keyId(issuer));
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: ECDSA_WITH_SHA256,
    issuer: nameOf(issuer),
    subject: nameOf(subject),
    validity: new x509.Validity({
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + 30 * DAY_MS),
    }),
    subjectPublicKeyInfo: AsnConvert.parse(publicDer(subject), x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      ...extensions,
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(keyId(subject))),
      extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
    ]),
  });
  const signature = sign('sha256', Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer.privateKey);
  const certificate = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm: ECDSA_WITH_SHA256,
    signatureValue: Uint8Array.from(signature).buffer,
  });
  return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString();
}

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

function nameOf({ name }: Party): x509.Name {
  const value = new x509.AttributeValue({ utf8String: name });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  return new x509.Name([new x509.RelativeDistinguishedName([attribute])]);
}

function publicDer({ publicKey }: Party): Buffer {
  return publicKey.export({ type: 'spki', format: 'der' });
}

function keyId(party: Party): Uint8Array {
  return Uint8Array.from(createHash('sha256').update(publicDer(party)).digest().subarray(0, 20));
}
