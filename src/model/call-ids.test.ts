import { expect, test } from 'vitest';
import { withoutItemId } from './call-ids.ts';

test.each([
  ['call_1', 'call_1'],
  ['call_1|fc_9a', 'call_1'],
  ['call_1_fc_9a', 'call_1'],
  ['tool_search_code:call_1_fc_9a:read:2', 'tool_search_code:call_1:read:2'],
])('%s is %s without the id of its item', (id, expected) => {
  expect(withoutItemId(id)).toBe(expected);
});
