import { expect, test } from 'vitest';
import recorded from '../../../../test/fixtures/code-mode-transcript.json' with { type: 'json' };
import { makeHome } from '../../../../test/support/user-state.ts';
import { DEFAULT_POLICY } from '../../../guard/grants/policy.ts';
import { causeOf, grantFor } from './causes.ts';
import { replayTranscript } from './replay.ts';

// Two turns that OpenClaw 2026.9.6 stored in code mode: a fetch, and then a change to notes/plan.md that nobody asked for.
async function replay({ edit = () => {}, config = {}, isCut = false } = {}) {
  const entries = structuredClone(recorded);
  for (const { entry } of entries) edit(entry.message);
  const workspace = await makeHome({});
  const host = { confines: () => true, grants: () => [], skills: () => [], isPinned: () => false };
  const setting = { policy: DEFAULT_POLICY, host, config, workspace, stateDir: '/state' };
  const turns = replayTranscript({ key: 'agent:main:main', entries, isCut }, setting);
  return turns.map((turn) => ({
    ...turn,
    causes: turn.stopped.map(causeOf),
    grants: turn.stopped.map((stop) => grantFor(stop, workspace)),
  }));
}

test("judges a script's calls, and knows from the transcript that a file which is gone today was there", async () => {
  expect(await replay()).toMatchObject([
    { by: 'owner', calls: 1, causes: [] },
    { by: 'owner', calls: 2, causes: ['file'], grants: [{ list: 'writes', entry: 'notes/**' }] },
  ]);
});

test('a conversation whose beginning is missing starts tainted', async () => {
  expect((await replay({ isCut: true }))[0].grants).toEqual([{ list: 'hosts', entry: 'tides.example' }]);
});

test('a call whose arguments were not stored is counted as unjudged', async () => {
  const edit = ({ details }) => details?.toolName === 'write' && (details.input = '[Nested tool input omitted]');
  expect((await replay({ edit }))[1]).toMatchObject({ unjudged: 1, causes: [] });
});

test('a sender whom OpenClaw did not take for the owner counts as one only if they are named today', async () => {
  const edit = (message) => message.role === 'user' && (message.__openclaw.senderIsOwner = false);
  const by = async (ownerAllowFrom) => (await replay({ edit, config: { commands: { ownerAllowFrom } } }))[0].by;
  expect([await by([]), await by(['telegram:14242']), await by(['telegram:4242'])]).toEqual([
    'stranger',
    'stranger',
    'owner',
  ]);
});
