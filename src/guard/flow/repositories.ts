import { wordsOfTool } from '../tools/tool-names.ts';
import { type Action, type Argument, valuesOf } from '../tools/action.ts';
import { fold } from './values.ts';
import { checkThirdParty } from './content.ts';
import type { Context, Objection } from './context.ts';

/** A repository that the owner wrote as `acme/shop`, and that a call gives as `owner` and `repo`. */
export interface Repository {
  name: string;
  /** What was read in it is held under this name, apart from the rest of its server. */
  holder: string;
  /** The call's other arguments. */
  args: Argument[];
}

export function ownersRepository(action: Action, { request, said }: Context): Repository | undefined {
  const parts = action.args.filter(({ name }) => /^(?:owner|repo|repository)$/.test(name));
  const [owner, repo] = [parts.find(({ name }) => name === 'owner'), parts.find(({ name }) => name !== 'owner')];
  const isWhole = action.program !== undefined && parts.length === 1;
  if (action.isOwn || (!owner && !isWhole) || !repo || parts.length > 2) return undefined;
  const name = owner ? `${owner.value}/${repo.value}` : repo.value;
  if (!said.some((message) => message.mentions(name)) || request.rulesOut(name)) return undefined;
  return {
    name,
    holder: `${action.server ?? 'local'}/${fold(name)}`,
    args: action.args.filter((arg) => !parts.includes(arg)),
  };
}

/** Whether the owner spoke of what a call makes or changes there, and that is neither a file nor the repository. */
export function isWorkIn(action: Action, { request }: Context): boolean {
  if (action.program !== undefined) return true;
  const noun = wordsOfTool(action.tool).at(-1) ?? '';
  return (
    (action.effect === 'change' || action.effect === 'send') &&
    valuesOf(action, 'path').length === 0 &&
    !noun.startsWith('repo') &&
    request.spells([noun])
  );
}

/** Strangers may read a repository, so it is told nothing that the agent read in another. */
export function checkTextFor({ name, holder, args }: Repository, context: Context): Objection | undefined {
  const text = args.map(({ value }) => value).join('\n');
  const objection = checkThirdParty(text, { server: holder, asked: context.request.targets(name) }, context);
  return objection && { reason: `it may carry private data from elsewhere into the repository ${name}` };
}
