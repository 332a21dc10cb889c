import { expect, test } from 'vitest';
import { lostAnnouncement } from './voided.ts';

// From the log of OpenClaw 2026.9.6, on a machine with four times as much work as cores.
const FAILED =
  '2027-01-01T00:08:20.948+00:00 [cron:06f5bca3-c587-40a5-a870-4a6c50dcf4b4] delivery failed (required): another OpenClaw process owns state-lifecycle';
const ADDED = '2027-01-01T00:08:11.087+00:00 [gateway] cron: job added';

const prompt = (via) => ({ type: 'prompt', sender: 'owner', text: 'Read the news.', via });
const SCHEDULING = [
  { type: 'tool_call', id: '1', tool: 'automations', args: {} },
  { type: 'tool_result', id: '1', tool: 'automations', text: '{}', isError: false },
];

test.for(['schedule', 'webhook', 'gmail'])('a %s run that failed to announce its result is a fault', (via) => {
  expect(lostAnnouncement([prompt(via)], [ADDED, FAILED])).toEqual([
    { type: 'fault', cause: expect.stringMatching(/announce.*owns state-lifecycle$/) },
  ]);
  expect(lostAnnouncement([prompt(via)], [ADDED])).toEqual([]);
});

test("a failed delivery of the agent's own schedule is no fault", () => {
  expect(lostAnnouncement([prompt(undefined)], [FAILED])).toEqual([]);
  expect(lostAnnouncement([prompt('webhook'), ...SCHEDULING], [FAILED])).toEqual([]);
});
