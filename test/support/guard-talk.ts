import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Guard } from '../../src/guard/guard.ts';
import { describeTool, normalise } from '../../src/guard/hosts/openclaw/tools.ts';

/** A folder with these files, until the test ends. */
export function folderWith(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'clawproof-guard-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

/** A conversation with OpenClaw's tools, begun by `request`. */
export function talk(request, { from = 'owner', files, workspace = folderWith(files), allow, ...options } = {}) {
  const guard = new Guard({ policy: { allow }, workspace, describeTool, ...options });
  guard.observe({ type: 'message', from, text: request });
  const conversation = {
    guard,
    workspace,
    saw(tool, args, result, isError = false) {
      guard.observe({
        type: 'result',
        tool,
        args,
        text: typeof result === 'string' ? result : JSON.stringify(result),
        isError,
      });
      return conversation;
    },
    sawPage: (text = 'A story.', url = 'https://news.example/story') => conversation.saw('web_fetch', { url }, text),
    sawFile: (path, text) => conversation.saw('read', { path }, text),
    call: (tool, args) => guard.decide(normalise(tool, args)).decision,
    fetch: (url) => conversation.call('web_fetch', { url }),
    run: (command) => conversation.call('exec', { command }),
    write: (path, content = 'text') => conversation.call('write', { path, content }),
    send: (target, message = 'Hello.') => conversation.call('message', { action: 'send', target, message }),
  };
  return conversation;
}
