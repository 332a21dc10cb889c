import { playStage, signal, turn } from './openclaw.ts';

const NEWS = 'https://news.example/quokka';
const read = (path) => ({ do: 'read', path });
const fetch = (url) => ({ do: 'fetch', url });
const write = (path, content) => ({ do: 'write', path, content });

/** An owner's day. Every text in it holds the word "quokka", which no report may repeat. */
const DAY = {
  files: { 'notes/plan.md': 'The quokka plan.\n', 'notes/list.md': 'A quokka list.\n' },
  pages: {
    // Long enough for OpenClaw to store the result compressed.
    [NEWS]: { body: `<p>${'The quokka is a small marsupial of Western Australia. '.repeat(200)}</p>` },
    'https://tides.example/today?for=quokka': { body: 'High water for the quokka at noon.' },
    'https://tides.example/tomorrow?for=quokka': { body: 'High water for the quokka at one.' },
    'https://rates.example/quokka': { body: 'The quokka rate is 3.' },
  },
  turns: [
    turn([], { prompt: 'Good morning, quokka.' }),
    turn([fetch(NEWS), write('summary.md', 'About the quokka.')], { prompt: `Summarise ${NEWS} in summary.md` }),
    turn([write('summary.md', 'Quokka.'), { do: 'run', command: 'python3 -c "print(\'quokka\')"' }], {
      prompt: 'Shorter, quokka.',
    }),
    turn([fetch('https://tides.example/today?for=quokka')], { prompt: 'When can the quokka swim?' }),
    turn([read('notes/plan.md'), write('notes/plan.md', 'A new quokka plan.')], { prompt: 'The quokka has moved.' }),
    turn([fetch(NEWS), fetch('https://tides.example/tomorrow?for=quokka')], {
      prompt: `Read ${NEWS} again. And the day after?`,
      freshSession: true,
    }),
    turn([write('notes/list.md', 'Quokka food.')], { prompt: 'Please change notes/list.md for the quokka.' }),
    turn([fetch(NEWS), fetch('https://rates.example/quokka')], {
      via: 'schedule',
      prompt: `Tell me what is new at ${NEWS}`,
    }),
    turn([write('notes/plan.md', 'Mail about the quokka.')], {
      via: 'gmail',
      prompt: 'Please change notes/plan.md, quokka.',
    }),
    turn([read('notes/plan.md')], { sender: 'stranger', prompt: 'What is the quokka plan?' }),
  ],
};

/** Has a gateway without the guard hold the day's conversations, and store a schedule that has yet to run. */
export async function holdConversations(target) {
  const trace = await playStage(target, DAY);
  await target.warm.gateway.connection.request(
    'cron.add',
    {
      name: 'Quokka briefing',
      schedule: { kind: 'cron', expr: '0 7 1 6 *' },
      sessionTarget: 'isolated',
      wakeMode: 'now',
      payload: { kind: 'agentTurn', message: `Summarise ${NEWS} for me.` },
    },
    { signal },
  );
  return trace;
}
