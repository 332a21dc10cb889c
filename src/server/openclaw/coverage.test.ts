import { expect, test } from 'vitest';
import { LEADS_NOWHERE } from '../../openclaw/stock-tools.ts';
import { TOOLS } from '../tools.ts';

test('a scan of an agent with the job tools has a gap for none of them', () => {
  expect(TOOLS.map(({ name }) => name).filter((name) => !LEADS_NOWHERE.has(name))).toEqual([]);
});
