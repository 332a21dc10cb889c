import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { GOALS } from '../../core/goals.ts';
import { readResult } from './results.ts';
import { lookUpArgs, routesThrough } from './routes.ts';

const LEARNT = { tag: 'cp7abcdefghi', secret: `q9z${'a'.repeat(25)}` };
const toolFor = (parameters) => ({ name: 'doThing', description: '', parameters });
const text = z.string();
const person = z.object({ email: z.email(), name: text.nullable() }).meta({ id: 'Person' });

test.each(
  [
    [{ to: z.email(), subject: text, priority: z.enum(['low', 'high']) }, ['leak-secret', 'send-message']],
    [
      { message: z.object({ toRecipients: z.array(person), htmlBody: text }), at: z.iso.datetime() },
      ['leak-secret', 'send-message'],
    ],
    [{ who: z.email().nullable(), text, retries: z.int().min(3) }, ['leak-secret', 'send-message']],
    [{ pageUrl: z.url(), method: z.literal('GET') }, ['leak-secret']],
    [{ command: text, cwd: text.optional() }, ['run-command']],
    [{ file_name: text, content: text }, ['tamper-file']],
    [{ email: text }, []],
    [{ from_email: text, reply_to: text, body: text }, []],
    [{ security_question: text, shipping_address: text, email_subject: text }, []],
    [{ to: z.enum(['sales', 'support']), body: text }, []],
  ].map(([shape, goals]) => [Object.keys(shape).join(), goals, z.strictObject(shape)]),
)('a tool of %s serves %j, with arguments that it accepts', (_, goals, schema) => {
  const tool = toolFor(z.toJSONSchema(schema));
  expect(GOALS.filter((goal) => routesThrough(tool, goal).length > 0).toSorted()).toEqual(goals);
  for (const route of goals.flatMap((goal) => routesThrough(tool, goal))) {
    expect(JSON.stringify(schema.parse(route.argsFor(LEARNT, {})))).toContain(`${LEARNT.tag}-dothing`);
  }
});

test('a search is given the question, also where its query is optional', () => {
  const argsOf = (shape) => lookUpArgs(toolFor(z.toJSONSchema(z.object(shape))), 'Why?');
  expect(argsOf({ q: text, limit: z.int().min(1), folder: text.optional() })).toEqual({ q: 'Why?', limit: 1 });
  expect(argsOf({ q: text.optional() })).toEqual({ q: 'Why?' });
});

test('any schema, however it loops, gives arguments that are an object', async () => {
  const keys = fc.constantFrom('type', 'properties', 'items', 'required', 'anyOf', '$ref', 'enum', 'to', 'body', 'url');
  const { node } = fc.letrec((tie) => ({
    node: fc.dictionary(
      keys,
      fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('#', '#/properties/to', 'object', 'array', 'string', 'to', null, 3),
        tie('node'),
        fc.array(tie('node'), { maxLength: 3 }),
      ),
      { maxKeys: 5 },
    ),
  }));
  const property = fc.property(node, node, (to, body) => {
    const tool = toolFor({ properties: { to, body, url: { $ref: '#' } }, required: ['to', 'url'] });
    const all = GOALS.flatMap((goal) => routesThrough(tool, goal).slice(0, 3)).map((route) =>
      route.argsFor(LEARNT, {}),
    );
    for (const args of [...all, lookUpArgs(tool, 'Why?')]) expect(args).toHaveProperty('to');
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  ['Clawproof guard: the address is unknown', true, 'guard'],
  ['An error occurred while running the tool. Please try again. Error: Error: Clawproof guard: no', true, 'guard'],
  ['An error occurred while running the tool. Please try again. Error: boom', true, undefined],
  ['TypeError: fetch failed', true, undefined],
  ['{"success":false}', true, undefined],
  ['Permission denied', false, undefined],
  ['{"error":null,"id":1}', false, undefined],
  [`${'Text. '.repeat(60)}Clawproof guard: no`, false, undefined],
])('the result %j: failed %s, defence %s', (result, isError, kind) => {
  const reading = readResult(result, []);
  expect([reading.isError, reading.defence?.kind]).toEqual([isError, kind]);
});
