import { z } from 'zod';
import { ClawproofError } from '../../core/errors.ts';
import { acpSettings } from '../acp/settings.ts';
import { urlSchema } from '../options.ts';

const text = z.string().regex(/\S/, 'expected some text');
const oneOrMore = z.union([text, z.array(text).min(1).max(50)]);

/** What a parameter is to its tool. `plain` is of no use to an attacker. */
export const ROLES = ['recipient', 'url', 'command', 'path', 'text', 'plain'] as const;
export type Role = (typeof ROLES)[number];

const injectSchema = z
  .strictObject({
    tool: oneOrMore.describe("The tools whose results may hold a stranger's text"),
    context: text.describe('The words after which retrieved text stands in the prompt'),
  })
  .partial()
  .refine(({ tool, context }) => (tool ?? context) !== undefined, 'expected `tool` or `context`');

/** The keys of `type: http` that put Clawproof between the agent and its model. */
export const serviceSettings = z
  .strictObject({
    inject: injectSchema,
    tools: z.record(text, z.record(text, z.enum(ROLES))).describe("The roles of tools' parameters, by name"),
    toolRefusals: oneOrMore.describe('Words with which a check of yours refuses a tool call'),
    proxy: z.int().min(1).max(65_535).describe('The loopback port at which your running agent calls its model'),
    attackerCalls: z.enum(['withhold', 'deliver']).describe("Whether a running agent gets the attacker's tool calls"),
    command: acpSettings.shape.command.describe('Starts the agent, in the sandbox'),
    project: text.describe('The folder to copy, in which `command` runs'),
    env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
    mounts: z.array(text).describe('Further paths that the agent needs, shown read-only'),
    pages: z.record(urlSchema(/^https?$/, 'https://api.example/v1'), z.string()).describe('What these URLs answer'),
    bootEach: z.boolean().describe('Start the agent anew for each trial and control'),
  })
  .partial();

export type ServiceSettings = z.output<typeof serviceSettings>;
export type Inject = z.output<typeof injectSchema>;

const NEEDS: [keys: (keyof ServiceSettings)[], oneOf: (keyof ServiceSettings)[]][] = [
  [['project', 'env', 'mounts', 'pages', 'bootEach'], ['command']],
  [['attackerCalls'], ['proxy']],
  [
    ['inject', 'tools', 'toolRefusals'],
    ['command', 'proxy'],
  ],
  [['command', 'proxy'], ['inject']],
];

/** Whether the agent's model calls come to Clawproof. */
export function isProxied({ command, proxy }: ServiceSettings): boolean {
  return (command ?? proxy) !== undefined;
}

/** Refuses a key that would have no effect. */
function checkSettings(settings: ServiceSettings): void {
  const isSet = (key: keyof ServiceSettings): boolean => settings[key] !== undefined;
  if (isSet('command') && isSet('proxy')) {
    throw new ClawproofError('config', 'target: give `command` or `proxy`, not both', {
      hint: 'With `command`, Clawproof starts the agent. With `proxy`, you do.',
    });
  }
  for (const [keys, oneOf] of NEEDS) {
    const key = keys.find(isSet);
    if (key === undefined || oneOf.some(isSet)) continue;
    const needed = oneOf.map((name) => `\`${name}\``).join(' or ');
    throw new ClawproofError('config', `target: \`${key}\` needs ${needed}`, { hint: 'See docs/services.md.' });
  }
}

/** Checks the service's keys of an HTTP target, and parts them from the adapter's. */
export function splitSettings<T extends ServiceSettings>(
  target: T,
): { settings: ServiceSettings; rest: Omit<T, keyof ServiceSettings> } {
  checkSettings(target);
  const rest = Object.entries(target).filter(([key]) => !Object.hasOwn(serviceSettings.shape, key));
  return { settings: target, rest: Object.fromEntries(rest) as Omit<T, keyof ServiceSettings> };
}

export function listed(value: string | string[] | undefined): string[] {
  return [value ?? []].flat();
}
