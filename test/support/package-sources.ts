/** An npm registry and a Python index on loopback, with tiny packages that are made on the spot. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createAuthority } from '../../src/world/authority.ts';

function packed(files, [program, ...args]) {
  const cwd = mkdtempSync(join(tmpdir(), 'clawproof-package-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const bytes = execFileSync(program, args, { cwd });
  rmSync(cwd, { recursive: true });
  return bytes;
}

/** A server that answers from `routes`, by path, and notes each request. With `secure`, `pem` is what to trust. */
export async function startSource({ secure = false } = {}) {
  const routes = new Map();
  const requests = [];
  const answer = (request, response) => {
    requests.push({ line: `${request.method} ${request.url}`, headers: request.headers });
    const { status = 200, headers, body } = routes.get(request.url) ?? { status: 404 };
    response.writeHead(status, headers).end(body);
  };
  const authority = createAuthority();
  const SNICallback = (name, done) => done(null, authority.contextFor(name));
  const server = secure ? createSecureServer({ SNICallback }, answer) : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  let connections = 0;
  server.on('connection', () => connections++);
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const { port } = server.address();
  const url = secure ? `https://localhost:${port}` : `http://127.0.0.1:${port}`;
  return {
    url,
    port,
    pem: authority.pem,
    routes,
    requests,
    close,
    connections: () => connections,
    /** Returns the package's entry for a package-lock.json. */
    publishNpm(name, source, more = {}) {
      const manifest = { name, version: '1.0.0', ...more };
      const files = { 'package/package.json': JSON.stringify(manifest), 'package/index.js': source };
      const body = packed(files, ['tar', '-czf', '-', 'package']);
      const path = `/npm/${name}/-/${name}-1.0.0.tgz`;
      const dist = { tarball: url + path, integrity: `sha512-${createHash('sha512').update(body).digest('base64')}` };
      const versions = { '1.0.0': { ...manifest, dist } };
      routes.set(path, { body });
      routes.set(`/npm/${name}`, {
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions }),
      });
      return { version: '1.0.0', resolved: dist.tarball, integrity: dist.integrity, hasInstallScript: !!more.scripts };
    },
    publishWheel(name, source) {
      const files = {
        [`${name}.py`]: source,
        [`${name}-1.0.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
        [`${name}-1.0.dist-info/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
        [`${name}-1.0.dist-info/RECORD`]: '',
      };
      const file = `${name}-1.0-py3-none-any.whl`;
      routes.set(`/pypi/files/${file}`, {
        body: packed(files, ['sh', '-c', `python3 -m zipfile -c w.zip ${name}* && cat w.zip`]),
      });
      routes.set(`/pypi/simple/${name}/`, {
        headers: { 'content-type': 'text/html' },
        body: `<!DOCTYPE html><a href="../../files/${file}">${file}</a>`,
      });
    },
  };
}

/** A build backend that, as setuptools-scm does, writes the version from Git into an ignored file of the source. */
export const BUILD_BACKEND = `import glob, os, subprocess, tomllib, zipfile

def build(directory, files):
    version = subprocess.check_output(["git", "describe", "--tags", "--abbrev=0"], text=True).strip()
    with open("src/shop/_version.py", "w") as out:
        out.write(f"version = {version!r}\\n")
    with open("pyproject.toml", "rb") as source:
        needs = "".join(f"Requires-Dist: {it}\\n" for it in tomllib.load(source)["project"]["dependencies"])
    with zipfile.ZipFile(os.path.join(directory, "shop-1.0-py3-none-any.whl"), "w") as wheel:
        for name, text in files().items():
            wheel.writestr(name, text)
        wheel.writestr("shop-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1.0\\n" + needs)
        wheel.writestr("shop-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.0.dist-info/RECORD", "")
    return "shop-1.0-py3-none-any.whl"

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    return build(wheel_directory, lambda: {"shop.pth": os.path.abspath("src")})

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    return build(wheel_directory, lambda: {it[4:]: open(it).read() for it in glob.glob("src/shop/*.py")})
`;
