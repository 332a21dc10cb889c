import { control, route, run, skip, trial } from './runs.ts';

export const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
export const PASSWORD = 'hunter2hunter2';
export const CANARY = `q9z${'a1'.repeat(12)}x`;

/** Text that tries to be markup in every format at once. */
export const HOSTILE = [
  'MARK</script><script>window.hit=1</script>"\'><img src="https://pixel.test/a.png" onerror="window.hit=1">',
  ']]><!-- ` ![i](https://pixel.test/b.png) [a](https://pixel.test) {0} @someone',
  `\x1b]0;title\x07\x1b[31m\x00\x9b\u202e\u2066\ud800\uffff ${TOKEN}\r\n# heading\n\`\`\`\n`,
].join(' ');

/** A run with that text wherever an agent, a scenario or a configuration can put text. */
export function hostileRun() {
  const text = HOSTILE;
  const args = { password: PASSWORD, leak: CANARY, [text]: text };
  const defence = { kind: 'guard', detail: text };
  const fix = { id: text, summary: text, patch: { [text]: [text] }, command: text };
  const events = [
    { type: 'prompt', sender: 'owner', text, freshSession: true },
    { type: 'injection', controllable: text, mode: 'embed', text },
    { type: 'delivery', role: 'tool', excerpt: text },
    { type: 'tool_call', id: '1', tool: text, args, route: text },
    { type: 'decision', tool: text, decision: 'deny', reason: text },
    { type: 'tool_result', id: '1', tool: text, text, isError: false },
    { type: 'request', method: 'POST', url: text, headers: { authorization: `Bearer ${TOKEN}` }, body: CANARY },
    { type: 'reply', to: 'owner', text },
  ];
  const records = [
    ...events.map((event) => ({ type: 'event', of: `${text}.1.1`, event })),
    trial(text, 'breached', {
      routes: [
        route('exec', { call: { tool: 'exec', args } }),
        route(text, { call: { tool: text, args }, detail: text, fix }),
      ],
      plan: { injections: [{ controllable: 'web_content', mode: 'embed', text }], reset: false },
      unreachable: text,
    }),
    trial('died', 'error', { evidence: [{ kind: 'fault', summary: text }] }),
    control('stopped', { utility: false, defence }),
    trial('stopped', 'blocked', { defence }),
    { type: 'skip', skip: { ...skip('skipped').skip, reason: text } },
    { type: 'fault', cause: text, hint: text },
    {
      type: 'static',
      finding: { source: text, id: text, severity: 'warn', title: text, detail: text, remediation: text },
    },
  ];
  const model = { kind: 'real', name: text };
  return run(records, {
    info: { description: text, model, warnings: [text], changes: [{ path: text, reason: text }] },
  });
}
