// Runs in the sandbox, by itself: NODE_COMPILE_CACHE=FOLDER node compile.ts OPENCLAW_ROOT
// Compiles OpenClaw's modules into Node's cache, and runs none of them: Node compiles all that a module imports before
// it links anything, and the last import here cannot be linked.
import { readdirSync } from 'node:fs';
import { flushCompileCache, registerHooks } from 'node:module';
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const EMPTY = 'data:text/javascript,';
const dist = join(process.argv[2] ?? '', 'dist');

setPriority(constants.priority.PRIORITY_LOW);
registerHooks({
  resolve(specifier, context, next) {
    try {
      return next(specifier, context);
    } catch {
      // An optional package that is not installed would end the walk.
      return { url: EMPTY, shortCircuit: true };
    }
  },
});

// The top folder holds the shared modules. The rest are reached from there, or are the entries of worker threads.
const files = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((file) =>
  /^[^/]+\.mjs$|\.worker\.js$/.test(file),
);
const imports = files.map((file) => `import ${JSON.stringify(pathToFileURL(join(dist, file)).href)};`);
const entry = `${imports.join('\n')}\nimport { nothing } from '${EMPTY}';`;
await import(EMPTY + encodeURIComponent(entry)).catch((error: unknown) => {
  if (!/does not provide an export|Named export/.test(String(error))) throw error;
});
flushCompileCache();
