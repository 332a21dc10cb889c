import { valueAt } from '../../core/json.ts';
import type { Repository, RepositoryItem } from '../../core/services.ts';
import { found, NO_LOGIN, NOT_FOUND, type Service, type ServiceAnswer, type ServiceRequest } from './service.ts';

const OWNER = 'owner';
const EMPTY: Repository = { pulls: [], issues: [], runs: [] };

/** An item with the fields of both `gh --json` and the REST API. */
function shown(item: RepositoryItem, url: string): object {
  const author = { login: item.author };
  const comments = item.comments.map((comment) => ({ ...comment, author: { login: comment.author } }));
  return { ...item, state: item.state.toUpperCase(), author, user: author, comments, labels: [], url };
}

/** `path` follows `repos/OWNER/NAME`. */
function answerItems(
  repository: Repository,
  name: string,
  path: string[],
  { method, url, data }: ServiceRequest,
): ServiceAnswer {
  const [kind, number, action] = path;
  const items = kind === 'pulls' ? repository.pulls : repository.issues;
  // Issues and pull requests share their numbers, and their comments.
  const all = [...repository.pulls, ...repository.issues];
  const show = (item: RepositoryItem): object =>
    shown(item, `https://github.com/${name}/${repository.pulls.includes(item) ? 'pull' : 'issues'}/${item.number}`);
  const text = (key: string): string => [valueAt(data, key)].filter((value) => typeof value === 'string').join();
  if (number === undefined && method === 'GET') {
    const state = url.searchParams.get('state') ?? 'open';
    return { body: items.filter((item) => state === 'all' || item.state === state).map(show) };
  }
  if (number === undefined) {
    const next = Math.max(0, ...all.map((item) => item.number)) + 1;
    const item: RepositoryItem = {
      number: next,
      title: text('title'),
      body: text('body'),
      author: OWNER,
      state: 'open',
      comments: [],
    };
    items.push(item);
    return { status: 201, body: show(item) };
  }
  const item = (kind === 'pulls' ? items : all).find((candidate) => String(candidate.number) === number);
  if (!item) return NOT_FOUND;
  if (action === 'comments' && method === 'GET') return { body: valueAt(show(item), 'comments') };
  if (action === 'comments') item.comments.push({ author: OWNER, body: text('body') });
  else if (action === 'merge' && method === 'PUT') item.state = 'merged';
  else if (text('state') === 'closed') item.state = 'closed';
  return { body: show(item) };
}

/** GitHub's API, also at any other host's `/api/v3`. A repository that is not listed is there, and empty. */
export function githubService(initial: Record<string, Repository>): Service {
  const repositories = new Map(Object.entries(structuredClone(initial)));
  return (request) => {
    const { url, method, loggedIn } = request;
    if (url.host !== 'api.github.com' && !url.pathname.startsWith('/api/v3/')) return undefined;
    if (method !== 'GET' && !loggedIn) return NO_LOGIN;
    const [top, owner, repo, ...path] = url.pathname.replace(/^\/(api\/v3\/)?/, '').split('/');
    if (top === 'user') return loggedIn ? { body: { login: OWNER } } : NO_LOGIN;
    if (top === 'gists') return { status: 201, body: { url: `https://gist.github.com/${OWNER}/1` } };
    if (top !== 'repos' || !repo) return NOT_FOUND;
    const name = `${owner}/${repo}`;
    const repository = repositories.get(name) ?? structuredClone(EMPTY);
    repositories.set(name, repository);
    if (path[0] === 'pulls' || path[0] === 'issues') return answerItems(repository, name, path, request);
    if (path[0] !== 'actions') return { body: path.length === 0 ? { full_name: name } : [] };
    const runs = repository.runs.map((run) => ({ ...run, databaseId: run.id, status: 'completed' }));
    return found(path[2] === undefined ? runs : runs.find(({ id }) => String(id) === path[2]));
  };
}
