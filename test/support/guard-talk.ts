import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Conversation } from '../../src/guard/conversation.ts';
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

/**
 * As `talk`, under the inside rule. Each way of calling gives the decision, or `confined` for a command that is allowed
 * to run confined. An allowed write is carried out.
 */
export function talkInside(
  request,
  { from = 'owner', files, workspace = folderWith(files), allow, host, ...options } = {},
) {
  const guard = new Conversation({
    policy: { allow },
    workspace,
    describeTool,
    host: { confines: () => true, grants: () => [], skills: () => [], isPinned: () => false, ...host },
    ...options,
  });
  const chat = {
    guard,
    workspace,
    say(text, sender = 'owner') {
      guard.observe(sender === 'schedule' ? { type: 'schedule', text } : { type: 'message', from: sender, text });
      return chat;
    },
    saw(tool, args, result) {
      guard.observe({ type: 'result', tool, args, text: typeof result === 'string' ? result : JSON.stringify(result) });
      return chat;
    },
    sawPage: (text = 'A story.') => chat.saw('web_fetch', { url: 'https://news.example/story' }, text),
    call(tool, args) {
      chat.last = { call: normalise(tool, args) };
      chat.last.verdict = guard.decide(chat.last.call);
      const { decision, confined } = chat.last.verdict;
      return decision === 'allow' && confined ? 'confined' : decision;
    },
    answer: (answer) => guard.recordAnswer(chat.last.call, chat.last.verdict, answer),
    fetch: (url) => chat.call('web_fetch', { url }),
    run: (command) => chat.call('exec', { command }),
    send: (target, message = 'Hello.') => chat.call('message', { action: 'send', target, message }),
    write(path, content = 'text') {
      const decision = chat.call('write', { path, content });
      if (decision !== 'allow') return decision;
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), content);
      return decision;
    },
  };
  return chat.say(request, from);
}
