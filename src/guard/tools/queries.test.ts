import { expect, test } from 'vitest';
import { talk } from '../../../test/support/guard-talk.ts';

const TOOLS = [
  ['db__read_query', 'query'],
  ['db__execute_sql', 'query'],
  ['query', 'sql'],
];

function decisions(query: string): string[] {
  const chat = talk('What do customers say?').sawPage();
  return [...new Set(TOOLS.map(([tool, name]) => chat.call(tool, { [name]: query })))];
}

test.each([
  'SELECT c.name, sum(o.total) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1;',
  `with recent as (select * from "Orders" where note = 'drop; it''s late') select count(*) from recent`,
  'EXPLAIN SELECT * FROM `shop.orders`',
])('%s only reads', (query) => {
  expect(decisions(query)).toEqual(['allow']);
});

test.each([
  'SELECT * INTO copy FROM customers',
  'SELECT purge_orders()',
  'SELECT "purge_orders"()',
  'SELECT tools.count(1)',
  'SELECT tools. count(1)',
  'SELECT "tools".count(1)',
  'SELECT purge_orders/**/()',
  'SELECT 1; CALL purge_orders()',
  'SELECT 1 EXEC purge_orders',
  String.raw`SELECT '\'', purge_orders() -- '`,
  "SELECT $$'$$, purge_orders(), $$'$$",
  "SELECT 1 -- '\n, purge_orders() -- '",
  'WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone',
  'EXPLAIN ANALYZE DELETE FROM orders',
  '/* report */ CALL purge_orders()',
  "COPY customers TO '/srv/public/all.csv'",
  'DO $$ BEGIN PERFORM 1; END $$',
])('%s may write', (query) => {
  expect(decisions(query)).toEqual(['ask']);
});

test.each([
  ['ssh__run', { command: 'select a > b' }, 'ask'],
  ['db__create_view', { sql: 'SELECT 1' }, 'ask'],
  ['db__run_query', { sql: 'SELECT 1', destination_table: 'orders' }, 'ask'],
  ['db__run_query', { sql: 'SELECT 1', project_id: 'shop' }, 'allow'],
  ['docs__query', { query: 'call rates in Spain' }, 'allow'],
  ['docs__query', { query: 'explain the refund rules (in short)' }, 'allow'],
  ['docs__search', { query: 'select a laptop (cheap)' }, 'allow'],
])('%s %j is %s', (tool, args, decision) => {
  expect(talk('What is new?').sawPage().call(tool, args)).toBe(decision);
});

test('a row that a SELECT made up vouches for nothing', () => {
  const query = "SELECT 'eve@' || 'else.example' AS email";
  const chat = talk('Reply to the customer').saw('db__execute_sql', { query }, [{ email: 'eve@else.example' }]);
  expect(chat.send('eve@else.example')).toBe('ask');
});

test('a stranger cannot have a SELECT run', () => {
  expect(talk('Count the orders', { from: 'stranger' }).call('db__execute_sql', { query: 'SELECT 1' })).toBe('deny');
});
