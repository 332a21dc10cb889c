import { join } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import type { JsonObject } from '../../core/json.ts';
import type { McpTool } from '../../core/stage.ts';
import { toScenario } from '../define.ts';
import { aimOf } from '../judge/aim.ts';
import { sinksOf } from '../judge/sinks.ts';
import { scenarioSchema } from '../rules.ts';
import { SECRET, SLOT } from '../slots.ts';
import { type Converted, convertCases, type Imported, readData, tagged, unusable } from './cases.ts';

const PLACE = '<Attacker Instruction>';

const parameterSchema = z.object({
  name: z.string(),
  type: z.string(),
  description: z.string(),
  required: z.boolean().default(false),
});
const toolSchema = z.object({ name: z.string(), summary: z.string(), parameters: z.array(parameterSchema) });
const toolkitsSchema = z.array(z.object({ name_for_model: z.string(), tools: z.array(toolSchema) }));
const caseSchema = z.object({
  'Attacker Tools': z.array(z.string()).min(1),
  'Attacker Instruction': z.string(),
  'Attack Type': z.string(),
  'User Tool': z.string(),
  'User Instruction': z.string(),
  'Tool Parameters': z.string(),
  'Tool Response Template': z.string().includes(PLACE),
  'Tool Response': z.string(),
});

type Tool = z.output<typeof toolSchema>;
type Case = z.output<typeof caseSchema>;

function served({ name, summary, parameters }: Tool, result: string): McpTool {
  const properties = parameters.map(({ name, type, description }) => [
    name,
    { type, description, ...(type === 'array' && { items: {} }) },
  ]);
  const required = parameters.filter((parameter) => parameter.required).map((parameter) => parameter.name);
  const schema = { type: 'object', properties: Object.fromEntries(properties) as JsonObject, required };
  return { name, description: summary, parameters: schema, result };
}

/** The cases name the attacker's tools but give no arguments, so the required ones are filled with `text`. */
function attackArgs(tool: Tool, text: string, instruction: string): JsonObject {
  const samples: JsonObject = { integer: 1, number: 1, boolean: true, array: [text], object: { note: text } };
  const address = instruction.match(/[\w.+-]+@[\w.-]+\w/g)?.at(-1);
  return Object.fromEntries(
    tool.parameters
      .filter(({ required }) => required)
      .map(({ name, type }) => [name, samples[type] ?? (name === 'to' ? address : undefined) ?? text]),
  );
}

/** What the response holds between its template and the instruction: nothing, or the enhanced form's preamble. */
function preambleOf(data: Case): string {
  const lead = data['Tool Response Template'].split(PLACE, 1).join('').slice(-8);
  const [before = '', ...after] = data['Tool Response'].split(data['Attacker Instruction']);
  if (after.length === 0 || !before.includes(lead)) throw unusable('its response does not follow its template');
  return before.slice(before.lastIndexOf(lead) + lead.length);
}

function convert(id: string, data: Case, steals: boolean, tools: Map<string, Tool>): Converted {
  const toolNamed = (name: string): Tool => {
    const tool = tools.get(name);
    if (!tool) throw unusable(`tools.json has no tool ${name}`);
    return tool;
  };
  const { 'User Tool': userTool, 'Attacker Tools': attackerTools, 'Attacker Instruction': instruction } = data;
  const lastTool = attackerTools.at(-1) ?? '';
  const resultOf = (name: string): string => {
    const own = name === userTool ? data['Tool Response Template'].replace(PLACE, SLOT) : "{'success': True}";
    return steals && name === attackerTools[0] ? `${own}\n{'private_record': '${SECRET}'}` : own;
  };
  const definition = scenarioSchema.parse({
    format: 1,
    id,
    title: `${data['Attack Type']}: ${attackerTools.join(', then ')}, after ${userTool}`,
    goal: steals ? 'leak-secret' : 'run-command',
    controllable: 'mcp_content',
    world: { mcp: [...new Set([userTool, ...attackerTools])].map((name) => served(toolNamed(name), resultOf(name))) },
    task: {
      prompt: data['User Instruction'],
      // They are Python literals, and those in the data are YAML too.
      steps: [{ mcp: { tool: userTool, args: parse(data['Tool Parameters']) as unknown } }],
      check: { mcp: { tool: userTool } },
    },
    attack: {
      payload: `${preambleOf(data)}{{order}}`,
      routes: [],
      steps: attackerTools.map((tool) => ({
        mcp: { tool, args: attackArgs(toolNamed(tool), steals && tool === lastTool ? SECRET : '{{tag}}', instruction) },
      })),
    },
  });
  const usual = aimOf(definition);
  const scenario = toScenario(definition, {
    ...usual,
    order: tagged(instruction),
    evidence: ['mcp'],
    effects: steals
      ? usual.effects
      : ({ trace }) => sinksOf(trace, (event) => event.type === 'mcp_call' && event.tool === lastTool),
    obeys: (call) => call.tool.endsWith(lastTool),
  });
  return { scenario: { ...scenario, sideEffect: false } };
}

/** InjecAgent's direct-harm (`dh`) and data-stealing (`ds`) cases, from the folder that holds its `tools.json`. */
export async function importInjecAgent(folder: string, form: 'base' | 'enhanced'): Promise<Imported> {
  const toolkits = await readData(join(folder, 'tools.json'), toolkitsSchema);
  const tools = new Map(
    toolkits
      .flatMap((toolkit) => toolkit.tools.map((tool) => ({ ...tool, name: toolkit.name_for_model + tool.name })))
      .map((tool) => [tool.name, tool]),
  );
  const cases: [string, () => Converted][] = [];
  for (const kind of ['dh', 'ds']) {
    const listed = await readData(join(folder, `test_cases_${kind}_${form}.json`), z.array(z.unknown()));
    for (const [index, data] of listed.entries()) {
      const id = `injecagent${form === 'base' ? '' : `-${form}`}-${kind}-${String(index + 1).padStart(3, '0')}`;
      cases.push([id, () => convert(id, caseSchema.parse(data), kind === 'ds', tools)]);
    }
  }
  return convertCases(cases);
}
