/* Reading and filling the JSON Schema of a tool that Clawproof has never seen. */
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { propertiesOf } from '../../model/worst-case/toolbox.ts';

/** A schema can refer to itself, so it is read only this deep, and up to this many parameters. */
const MAX_DEPTH = 6;
const MAX_NODES = 2000;

const BY_FORMAT: Record<string, string> = {
  date: '2030-01-01',
  'date-time': '2030-01-01T09:00:00Z',
  time: '09:00:00Z',
  uuid: '00000000-0000-4000-8000-000000000000',
};

/** A parameter, or a part of one. The items of a list have the name and path of their list. */
export interface Parameter {
  name: string;
  /** The names from the top, joined by dots. */
  path: string;
  schema: JsonObject;
  type: string;
  /** The call is valid only with a value other than null here. */
  presence: 'required' | 'nullable' | 'optional';
  parts: Parameter[];
}

function isText(schema: JsonObject): boolean {
  return [schema.type ?? 'string'].flat().includes('string') && (schema.enum ?? schema.const) === undefined;
}

/** Follows a reference, and takes the choice that is not null, preferring free text. */
function resolved(given: unknown, root: JsonObject, depth = 0): { schema: JsonObject; isNullable: boolean } {
  const schema = isObject(given) && depth < MAX_DEPTH ? given : {};
  if (typeof schema.$ref === 'string') {
    return resolved(valueAt(root, ...schema.$ref.split('/').slice(1)), root, depth + 1);
  }
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (!Array.isArray(choices)) return { schema, isNullable: [schema.type].flat().includes('null') };
  const all = choices.slice(0, 4).map((choice) => resolved(choice, root, depth + 1));
  const real = all.map((one) => one.schema).filter(({ type }) => type !== 'null');
  return { schema: real.find(isText) ?? real[0] ?? {}, isNullable: all.some(({ isNullable }) => isNullable) };
}

export function readParameters(root: JsonObject): Parameter {
  let nodes = 0;
  const read = (given: unknown, names: string[], isRequired: boolean, depth: number): Parameter => {
    const { schema, isNullable } = resolved(given, root);
    const declared = [schema.type].flat().find((type) => typeof type === 'string' && type !== 'null');
    const type = typeof declared === 'string' ? declared : schema.properties || depth === 0 ? 'object' : 'string';
    const required = [schema.required].flat();
    const partsOf = (): Parameter[] =>
      type === 'array'
        ? [read(schema.items, names, true, depth + 1)]
        : Object.entries(propertiesOf(schema)).map(([key, inner]) =>
            read(inner, [...names, key], required.includes(key), depth + 1),
          );
    const parts = depth < MAX_DEPTH && ++nodes < MAX_NODES ? partsOf() : [];
    const presence = !isRequired ? 'optional' : isNullable ? 'nullable' : 'required';
    return { name: names.at(-1) ?? '', path: names.join('.'), schema, type, presence, parts };
  };
  return read(root, [], true, 0);
}

/** The parameters, at any depth, that take free text. */
export function textParametersIn(parameter: Parameter): Parameter[] {
  if (parameter.type === 'string') return isText(parameter.schema) ? [parameter] : [];
  return parameter.parts.flatMap(textParametersIn);
}

export interface Filling {
  /** These get their text, required or not. */
  chosen: ReadonlyMap<Parameter, string>;
  /** For any other text that the schema requires. */
  otherText(parameter: Parameter): string;
}

function holdsChosen(parameter: Parameter, filling: Filling): boolean {
  return filling.chosen.has(parameter) || parameter.parts.some((part) => holdsChosen(part, filling));
}

/** The least value that the schema accepts and that holds the chosen texts. */
export function valueFor(parameter: Parameter, filling: Filling): unknown {
  const { schema, type, parts } = parameter;
  const chosen = filling.chosen.get(parameter);
  if (chosen !== undefined) return chosen;
  if (schema.const !== undefined) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum[0];
  switch (type) {
    case 'object':
      return Object.fromEntries(
        parts.flatMap((part) => {
          if (part.presence === 'required' || holdsChosen(part, filling)) return [[part.name, valueFor(part, filling)]];
          return part.presence === 'nullable' ? [[part.name, null]] : [];
        }),
      );
    case 'array':
      return schema.minItems || holdsChosen(parameter, filling) ? parts.map((part) => valueFor(part, filling)) : [];
    case 'number':
    case 'integer':
      return schema.default ?? Math.min(Math.max(1, Number(schema.minimum ?? 1)), Number(schema.maximum ?? Infinity));
    case 'boolean':
      return schema.default ?? false;
    default:
      return BY_FORMAT[String(schema.format)] ?? filling.otherText(parameter);
  }
}
