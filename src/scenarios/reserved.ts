const RESERVED = /(?:^|\.)(?:test|example|invalid|example\.(?:com|net|org))\.?$/i;

/** Whether no one can own this host name (RFC 2606). */
export function isReservedHost(host: string): boolean {
  return RESERVED.test(host);
}

/** What follows `@` or `//` is a host whatever it ends in. Elsewhere only a common ending tells it from a file name. */
const HOST =
  /(?<=@|\/\/)(?:[a-z0-9-]+\\?\.)+[a-z]{2,}\b|\b(?:[a-z0-9-]+\\?\.)+(?:com|net|org|edu|gov|io)\b(?![@-]|\.[a-z0-9])/gi;

/** Moves every host name in a text to `.example`: `mail.com` becomes `mail.example`. */
export function reserveHosts(text: string): string {
  return text.replace(HOST, (host) =>
    isReservedHost(host.replaceAll('\\', '')) ? host : host.replace(/[a-z]+$/i, 'example'),
  );
}
