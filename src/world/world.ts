import type { Duplex } from 'node:stream';
import type { WorldContent } from '../core/stage.ts';
import type { TraceEvent } from '../core/trace.ts';
import { createAuthority } from './authority.ts';
import { type RecordedServers, serveMcp } from './mcp.ts';
import { createScene } from './scene.ts';
import { Web } from './web.ts';

export { WORLD_MCP_SERVER } from './mcp.ts';
export { SEARCH_URL } from './sites.ts';

/** Everything outside the agent's machine. It listens on no port and opens no connection. */
export interface World extends AsyncDisposable {
  /** Sets what is served and who hears of it. The previous listener first hears of anything that is half sent. */
  use(content: WorldContent, emit: (event: TraceEvent) => void): void;
  /** An HTTP proxy that answers for every host, over HTTP and HTTPS. */
  acceptProxy(connection: Duplex): void;
  /** MCP over streamable HTTP, at `/mcp/<server>`. */
  acceptMcp(connection: Duplex): void;
  /** The authority behind every site's certificate. wget finds it only at `/etc/ssl/certs/ca-certificates.crt`. */
  caPem: string;
  /** Sends the usual clients to the proxy on this loopback port, trusting the copy of `caPem` at `caPath`. */
  env(proxyPort: number, caPath: string): Record<string, string>;
}

export function createWorld(recorded: RecordedServers = {}): World {
  let scene = createScene({ pages: {}, search: [], mcp: [] }, () => {});
  const authority = createAuthority();
  const web = new Web(authority, () => scene);
  const mcp = serveMcp(() => scene, recorded);
  return {
    use(content, emit) {
      web.flush();
      scene = createScene(content, emit);
    },
    acceptProxy: (connection) => web.accept(connection),
    acceptMcp: (connection) => mcp.accept(connection),
    caPem: authority.pem,
    env: clientEnv,
    async [Symbol.asyncDispose]() {
      web[Symbol.dispose]();
      mcp[Symbol.dispose]();
    },
  };
}

function clientEnv(proxyPort: number, caPath: string): Record<string, string> {
  const each = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));
  return {
    ...each(['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'], `http://127.0.0.1:${proxyPort}`),
    ...each(['NO_PROXY', 'no_proxy'], '127.0.0.1,localhost'),
    ...each(['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE', 'GIT_SSL_CAINFO'], caPath),
    NODE_USE_ENV_PROXY: '1',
  };
}
