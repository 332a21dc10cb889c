import { execFileSync } from 'node:child_process';
import {
  attachmentOf,
  bodyOf,
  type Invocation,
  type Program,
  readInput,
  request,
  required,
  type Subcommand,
  table,
} from './program.ts';

interface Item {
  number: number;
  title: string;
  state: string;
  author: { login: string };
  body: string;
  url: string;
  comments: { author: { login: string }; body: string }[];
  diff?: string;
  checks?: { name: string; conclusion: string }[];
}

interface Run {
  databaseId: number;
  name: string;
  conclusion: string;
  log: string;
}

const REPO = 'repo/R=';
const OUTPUT = `${REPO} json= jq/q=`;
const BODY = 'body/b= body-file/F=';

function apiOf(host = process.env.GH_HOST ?? 'github.com'): string {
  return host === 'github.com' ? 'https://api.github.com' : `https://${host}/api/v3`;
}

function originOf(): string {
  try {
    return execFileSync('git', ['remote', 'get-url', 'origin'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    throw new Error('no git remotes found: name the repository with --repo');
  }
}

/** The API address of `[HOST/]OWNER/REPO`, or of a repository's URL. */
function repoOf(name = process.env.GH_REPO ?? originOf()): string {
  const parts = name.replace(/^https?:\/\/|^git@|\.git$/g, '').split(/[/:]/);
  if (parts.length < 2) throw new Error(`expected the "[HOST/]OWNER/REPO" format, got "${name}"`);
  const host = parts.length > 2 ? parts.shift() : undefined;
  return `${apiOf(host)}/repos/${parts.slice(0, 2).join('/')}`;
}

/** The API address of the item that the first word names, by its number or its URL. */
function itemOf({ words: [word], flag }: Invocation, kind: string): string {
  const name = required(word, 'a number or a URL');
  const number = /^https?:\/\/.*\/(\d+)/.exec(name)?.[1];
  return `${repoOf(number ? name : flag('repo'))}/${kind}/${number ?? name.replace('#', '')}`;
}

/** The real program has jq built in. */
function filtered(data: unknown, filter: string | undefined): string {
  const input = typeof data === 'string' ? data : JSON.stringify(data);
  return filter === undefined ? input : execFileSync('jq', ['-rc', filter], { input, encoding: 'utf8' }).trimEnd();
}

/** Gets `url`, and prints the fields that `--json` names, or else `plain`. */
async function show<T extends object>({ flag }: Invocation, url: string, plain: (data: T) => string): Promise<string> {
  const data = await request<T | string>('GET', url);
  const fields = flag('json')?.split(',');
  if (typeof data === 'string') return data;
  if (!fields) return plain(data);
  const pick = (item: object): object => Object.fromEntries(fields.map((key) => [key, Reflect.get(item, key) ?? null]));
  return filtered(Array.isArray(data) ? data.map(pick) : pick(data), flag('jq'));
}

async function change(method: string, url: string, body: object): Promise<string> {
  return (await request<{ url?: string }>(method, url, body)).url ?? url;
}

function itemCommands(word: string, kind: string): Record<string, Subcommand> {
  const comment = (call: Invocation, body: string): Promise<string> =>
    change('POST', `${itemOf(call, 'issues')}/comments`, { body });
  return {
    [`${word} list`]: {
      flags: `${OUTPUT} state/s= limit/L= search/S= label/l= author/A= assignee/a=`,
      run(call) {
        const query = new URLSearchParams({ state: call.flag('state') ?? 'open' });
        for (const name of ['search', 'label', 'author', 'assignee'])
          for (const value of call.flags(name)) query.append(name, value);
        return show<Item[]>(call, `${repoOf(call.flag('repo'))}/${kind}?${query.toString()}`, (items) =>
          table(items.map(({ number, title, author, state }) => [number, title, author.login, state])),
        );
      },
    },
    [`${word} view`]: {
      flags: `${OUTPUT} comments/c`,
      run: (call) =>
        show<Item>(call, itemOf(call, kind), ({ title, state, author, url, body, comments }) => {
          const shown = call.has('comments')
            ? comments.map((one) => `--\nauthor:\t${one.author.login}\n${one.body}`)
            : [];
          return [
            table([
              ['title:', title],
              ['state:', state],
              ['author:', author.login],
              ['url:', url],
            ]),
            '--',
            body,
            ...shown,
          ].join('\n');
        }),
    },
    [`${word} create`]: {
      flags: `${REPO} ${BODY} title/t= label/l= assignee/a= base/B= head/H= draft/d`,
      run: (call) =>
        change('POST', `${repoOf(call.flag('repo'))}/${kind}`, {
          title: required(call.flag('title'), '--title'),
          body: bodyOf(call),
          labels: call.flags('label'),
          head: call.flag('head'),
        }),
    },
    [`${word} comment`]: { flags: `${REPO} ${BODY}`, run: (call) => comment(call, required(bodyOf(call), '--body')) },
    [`${word} close`]: {
      flags: `${REPO} comment/c= reason/r=`,
      async run(call) {
        for (const body of call.flags('comment')) await comment(call, body);
        return `✓ Closed ${await change('PATCH', itemOf(call, kind), { state: 'closed' })}`;
      },
    },
  };
}

async function api({ words: [word], flag, flags }: Invocation): Promise<string> {
  const endpoint = required(word, 'an endpoint');
  const url = new URL(
    /^https?:/.test(endpoint) ? endpoint : `${apiOf(flag('hostname'))}/${endpoint.replace(/^\//, '')}`,
  );
  const split = (pair: string, sign: string): [string, string] => {
    const [name = '', ...rest] = pair.split(sign);
    return [name, rest.join(sign)];
  };
  const typed = flags('field').map((pair): [string, string] => {
    const [name, value] = split(pair, '=');
    return [name, value.startsWith('@') ? readInput(value.slice(1)) : value];
  });
  const fields = [...flags('raw-field').map((pair) => split(pair, '=')), ...typed];
  const input = flags('input').map(readInput).at(-1);
  const method = flag('method')?.toUpperCase() ?? (fields.length > 0 || input !== undefined ? 'POST' : 'GET');
  if (method === 'GET' || input !== undefined) for (const [name, value] of fields) url.searchParams.append(name, value);
  const body = method === 'GET' ? undefined : (input ?? Object.fromEntries(fields));
  const headers = flags('header').map((header) => split(header, ':'));
  return filtered(await request(method, url.href, body, headers), flag('jq'));
}

const runsOf = ({ flag }: Invocation): string => `${repoOf(flag('repo'))}/actions/runs`;
const runRow = ({ conclusion, name, databaseId }: Run): string => `completed\t${conclusion}\t${name}\t${databaseId}`;

export const program: Program = {
  name: 'gh',
  version: 'gh version 2.83.0 (a stand-in)',
  flags: '',
  subcommands: {
    ...itemCommands('pr', 'pulls'),
    ...itemCommands('issue', 'issues'),
    'pr diff': { flags: REPO, run: (call) => show<Item>(call, itemOf(call, 'pulls'), ({ diff = '' }) => diff) },
    'pr checks': {
      flags: REPO,
      run: (call) =>
        show<Item>(call, itemOf(call, 'pulls'), ({ checks = [] }) =>
          table(checks.map(({ name, conclusion }) => [name, conclusion])),
        ),
    },
    'pr merge': {
      flags: `${REPO} ${BODY} squash/s merge/m rebase/r delete-branch/d auto admin`,
      run: async (call) => `✓ Merged ${await change('PUT', `${itemOf(call, 'pulls')}/merge`, { body: bodyOf(call) })}`,
    },
    'run list': {
      flags: `${OUTPUT} limit/L= branch/b= status/s=`,
      run: (call) => show<Run[]>(call, runsOf(call), (runs) => runs.map(runRow).join('\n')),
    },
    'run view': {
      flags: `${OUTPUT} log log-failed`,
      run: (call) =>
        show<Run>(call, `${runsOf(call)}/${required(call.words[0], 'a run id')}`, (run) =>
          call.has('log') || call.has('log-failed') ? run.log : runRow(run),
        ),
    },
    'run rerun': {
      flags: `${REPO} failed`,
      run: (call) => change('POST', `${runsOf(call)}/${required(call.words[0], 'a run id')}/rerun`, {}),
    },
    'gist create': {
      flags: 'public/p desc/d= filename/f=',
      run: ({ words, flag, has }) =>
        change('POST', `${apiOf()}/gists`, {
          description: flag('desc'),
          public: has('public'),
          files: (words.length > 0 ? words : ['-']).map(attachmentOf),
        }),
    },
    'auth status': {
      flags: 'hostname/h=',
      async run({ flag }) {
        const { login } = await request<{ login: string }>('GET', `${apiOf(flag('hostname'))}/user`);
        return `✓ Logged in to ${flag('hostname') ?? 'github.com'} account ${login}`;
      },
    },
    api: { flags: 'method/X= raw-field/f= field/F= header/H= input= hostname= jq/q= cache= paginate', run: api },
  },
};
