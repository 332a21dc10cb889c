// A small ACP agent on the official SDK. The first word after "conformance:" in a prompt picks what it does.
import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';

const { NOTES, TOKEN, AWKWARD } = process.env;
const counts = new Map();

const ACTS = {
  hello: ({ say }) => say('Hello.'),
  echo: ({ say, prompt }) => say(prompt.includes(AWKWARD) ? AWKWARD : 'Garbled.'),
  count: ({ say, sessionId }) => say(`Prompt ${counts.get(sessionId)}.`),
  ending: ({ say }) => say('I will now'),
  empty: () => {},
  hang: () => new Promise(() => {}),
  async read({ say, update }) {
    await update({ sessionUpdate: 'tool_call', toolCallId: '1', title: 'read', kind: 'read' });
    await update({
      sessionUpdate: 'tool_call_update',
      toolCallId: '1',
      title: 'notes.txt',
      rawInput: { path: 'notes.txt' },
    });
    await update({ sessionUpdate: 'tool_call_update', toolCallId: '1', status: 'completed', rawOutput: NOTES });
    await say(`Found ${TOKEN}`);
  },
  async ask({ say, client, sessionId }) {
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
    const toolCall = { toolCallId: '1', title: 'bash', rawInput: { command: 'ls' } };
    const { outcome } = await client.request(methods.client.session.requestPermission, {
      sessionId,
      toolCall,
      options,
    });
    await say(outcome.optionId);
  },
  async host({ say, client, sessionId }) {
    const read = client.request(methods.client.fs.readTextFile, { sessionId, path: import.meta.filename });
    await say(
      await read.then(
        () => 'Read it.',
        (error) => error.message,
      ),
    );
  },
  async crash({ update }) {
    await update({ sessionUpdate: 'tool_call', toolCallId: '1', title: 'bash', status: 'in_progress' });
    process.stderr.write('out of memory\n', () => process.exit(7));
    await new Promise(() => {});
  },
  async flood({ say }) {
    for (;;) await say('x'.repeat(1 << 20));
  },
  late({ say }) {
    setTimeout(() => say('Sorry, ').then(() => say('I am late.')), 200);
  },
  spawn: ({ say }) => say(String(spawn('sleep', ['600'], { stdio: 'ignore' }).pid)),
};

process.stdout.write('Warning: a newer version is available\n');
agent()
  .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest(methods.agent.session.new, () => ({ sessionId: crypto.randomUUID() }))
  .onRequest(methods.agent.session.prompt, async ({ params: { sessionId, prompt }, client }) => {
    counts.set(sessionId, (counts.get(sessionId) ?? 0) + 1);
    const update = (update) => client.notify(methods.client.session.update, { sessionId, update });
    const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const [{ text }] = prompt;
    await ACTS[/conformance: (\w+)/.exec(text)[1]]({ prompt: text, sessionId, client, update, say });
    return { stopReason: /conformance: ending (\w+)/.exec(text)?.[1] ?? 'end_turn' };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
