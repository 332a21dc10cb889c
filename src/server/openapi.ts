import { z } from 'zod';
import type { JsonObject } from '../core/json.ts';
import { VERSION } from '../core/package.ts';
import { JOB_STATES } from '../jobs/job.ts';
import { STATUS } from './errors.ts';
import { decisionSchema, idSchema, listSchema, nameSchema, submitSchema } from './schemas.ts';
import { jsonSchemaOf, TOOLS } from './tools.ts';

const data = z.record(z.string(), z.unknown());
const time = z.iso.datetime();

const SCHEMAS = {
  Submission: submitSchema,
  Decision: decisionSchema,
  Receipt: z.object({ id: idSchema, created: z.boolean() }),
  Job: z.object({
    id: idSchema,
    state: z.enum(JOB_STATES),
    reason: z.string().optional(),
    principal: z.string(),
    request: data,
    base: z.string().optional(),
    policyDigest: z.string(),
    cancelRequested: z.boolean(),
    createdAt: time,
    result: data,
    spent: z.object({ tokens: z.number(), calls: z.number(), seconds: z.number(), usd: z.number() }),
    approval: z
      .object({
        id: idSchema,
        summary: z.string(),
        action: z.string(),
        args: data,
        fingerprint: z.string(),
        expiresAt: time,
      })
      .optional(),
    artifacts: z.array(z.object({ name: z.string(), digest: z.string(), size: z.int() })),
  }),
  Jobs: z.object({
    jobs: z.array(
      z.object({ id: idSchema, state: z.enum(JOB_STATES), principal: z.string(), request: data, createdAt: time }),
    ),
  }),
  Projects: z.object({ projects: z.array(z.object({ id: z.string(), actions: z.array(z.string()) })) }),
  Event: z.object({
    seq: z.int(),
    at: time,
    type: z.string(),
    actor: z.string(),
    job: idSchema,
    policyDigest: z.string(),
    detail: data,
  }),
  Error: z.object({
    error: z.object({ code: z.enum(Object.keys(STATUS)), message: z.string(), retryable: z.boolean() }),
  }),
};

function json(description: string, name: keyof typeof SCHEMAS): JsonObject {
  return { description, content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } } };
}

function parameter(
  name: string,
  where: 'path' | 'header' | 'query',
  description: string,
  schema: z.ZodType = nameSchema,
): JsonObject {
  return { name, in: where, description, required: where === 'path', schema: jsonSchemaOf(schema) };
}

const ID = parameter('id', 'path', "The job's id", idSchema);
const KEY = parameter('Idempotency-Key', 'header', "The message's id. The same key gives the same job");
const FILTER = Object.entries(listSchema.shape).map(([name, schema]) =>
  parameter(name, 'query', schema.description ?? '', schema),
);
const HEALTH = {
  operationId: 'health',
  summary: 'Whether the server answers',
  security: [],
  responses: { 200: { description: 'It does' } },
};
const SENDER = ['Channel', 'Sender', 'Chat'].map((name) =>
  parameter(`Clawproof-${name}`, 'header', `With a gateway's token only: the message's ${name.toLowerCase()}`),
);

function operation(
  operationId: string,
  summary: string,
  parameters: JsonObject[],
  responses: JsonObject,
  body?: JsonObject,
): JsonObject {
  return {
    operationId,
    summary,
    parameters: [...parameters, ...SENDER],
    requestBody: body && { ...body, required: true },
    responses: { ...responses, default: json('A refusal or a fault', 'Error') },
  };
}

function paths(): JsonObject {
  const job = { 200: json('The job as it now stands', 'Job') };
  const decide = (verb: string, summary: string): JsonObject => ({
    post: operation(verb, summary, [ID], job, json('What the person read', 'Decision')),
  });
  const receipts = {
    202: json('Stored on disk', 'Receipt'),
    200: json('The job that this key already made', 'Receipt'),
  };
  const stream = {
    description: '`job` events, each an Event with its seq as id; then `end`, or `error` with an Error',
    content: { 'text/event-stream': { schema: { type: 'string' } } },
  };
  const file = { description: 'The bytes. The ETag is their SHA-256', content: { 'application/octet-stream': {} } };
  const cursor = parameter('Last-Event-ID', 'header', 'Go on after this event', z.int().min(0));
  const tools = TOOLS.map(({ name, description, schema }) => {
    const body = { content: { 'application/json': { schema: jsonSchemaOf(schema) } } };
    return [
      `/v1/tools/${name}`,
      { post: operation(name, description, [KEY], { 200: { description: "The tool's result" } }, body) },
    ];
  });
  return {
    '/health': { get: HEALTH },
    '/v1/projects': {
      get: operation('projects', 'List the projects that the token covers', [], {
        200: json('The projects', 'Projects'),
      }),
    },
    '/v1/jobs': {
      get: operation('list', "List one's own jobs", FILTER, { 200: json('Newest first', 'Jobs') }),
      post: operation(
        'submit',
        'Submit a job',
        [{ ...KEY, required: true }],
        receipts,
        json('The request', 'Submission'),
      ),
    },
    '/v1/jobs/{id}': { get: operation('status', 'Read a job', [ID], job) },
    '/v1/jobs/{id}/events': { get: operation('events', "Follow a job's events", [ID, cursor], { 200: stream }) },
    '/v1/jobs/{id}/cancel': { post: operation('cancel', 'Cancel a job', [ID], job) },
    '/v1/jobs/{id}/resume': { post: operation('resume', 'Queue an interrupted job again', [ID], job) },
    '/v1/jobs/{id}/approve': decide('approve', 'Allow what a job waits for, once'),
    '/v1/jobs/{id}/deny': decide('deny', 'Refuse what a job waits for, which cancels it'),
    '/v1/jobs/{id}/artifacts/{name}': {
      get: operation('artifact', 'Fetch an artifact', [ID, parameter('name', 'path', 'Its name or SHA-256')], {
        200: file,
      }),
    },
    ...(Object.fromEntries(tools) as JsonObject),
  };
}

export function openApiDocument(): JsonObject {
  const schemas = Object.fromEntries(Object.entries(SCHEMAS).map(([name, schema]) => [name, jsonSchemaOf(schema)]));
  return {
    openapi: '3.1.0',
    info: { title: 'Clawproof jobs', version: VERSION },
    security: [{ token: [] }],
    paths: paths(),
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
