/** How many trials the page shows at once. */
export const PAGE_SIZE = 200;

/**
 * The report's only script: theme, filters, paging, links, and unpacking. It reads no network. The filters are kept in
 * the history's entry, so Back, a reload and a return to the page all bring back the list that was left.
 */
export const SCRIPT = `
const root = document.documentElement;
const [form, list, more, count, none, theme] = ['filters', 'list', 'more', 'count', 'none', 'theme'].map((id) => document.getElementById(id));
const rows = [...list.querySelectorAll(':scope > details')];
const packs = (kind) => [...list.querySelectorAll(':scope > script.' + kind)];
const FIELDS = ['query', 'outcome', 'goal', 'entry'];
const words = [];
let indexing;
let limit = ${PAGE_SIZE};
root.classList.add('js');

function unzip(pack) {
  const bytes = Uint8Array.from(atob(pack.textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

async function index() {
  const add = (text) => words.push((rows[words.length].firstElementChild.textContent + ' ' + text).toLowerCase());
  for (const row of rows.slice(0, ${PAGE_SIZE})) add(row.dataset.words);
  for (const page of await Promise.all(packs('words').map(unzip))) page.forEach(add);
}

function show() {
  const wanted = form.query.value.toLowerCase().split(/\\s+/).filter(Boolean);
  const chosen = FIELDS.slice(1).map((name) => [name, form[name].value]).filter(([, value]) => value);
  if (wanted.length > 0) indexing ??= index().then(show);
  const linked = document.getElementById(location.hash.slice(1));
  let matches = 0;
  rows.forEach((row, place) => {
    const match = chosen.every(([name, value]) => row.dataset[name] === value) && wanted.every((word) => words[place]?.includes(word));
    const hidden = !match || (++matches > limit && row !== linked);
    if (row.hidden !== hidden) row.hidden = hidden;
  });
  const isSearching = wanted.length > 0 && words.length < rows.length;
  more.hidden = matches <= limit;
  none.hidden = matches > 0 || isSearching || rows.length === 0;
  count.textContent = isSearching ? 'Searching…' : matches.toLocaleString('en') + ' of ' + rows.length.toLocaleString('en');
}

const view = () => ({ ...Object.fromEntries(FIELDS.map((name) => [name, form[name].value])), limit });

function restore(saved) {
  for (const name of FIELDS) form[name].value = saved?.[name] ?? '';
  limit = saved?.limit ?? ${PAGE_SIZE};
  show();
}

function change(saved) {
  restore(saved);
  history.replaceState(view(), '');
}

async function unpack(row) {
  const place = rows.indexOf(row) - ${PAGE_SIZE};
  const bodies = await unzip(packs('bodies')[Math.floor(place / ${PAGE_SIZE})]);
  if (row.children.length === 1) row.insertAdjacentHTML('beforeend', bodies[place % ${PAGE_SIZE}]);
}

function unfold() {
  const target = document.getElementById(location.hash.slice(1));
  for (let folded = target?.closest('details'); folded; folded = folded.parentElement.closest('details')) folded.open = true;
  return target;
}

function arrive(saved) {
  change(saved);
  const target = unfold();
  if (!target) return;
  if (target.hidden) change();
  const stop = target.matches('details') ? target.firstElementChild : Object.assign(target, { tabIndex: -1 });
  stop.focus({ preventScroll: true });
  target.scrollIntoView();
}

// An entry that has a state was visited before, and the browser puts back its scroll position.
function enter() {
  if (!history.state) return arrive(view());
  restore(history.state);
  unfold();
}

form.addEventListener('input', () => {
  limit = ${PAGE_SIZE};
  show();
  history.replaceState(view(), '');
});
form.addEventListener('submit', (event) => event.preventDefault());
form.addEventListener('reset', () => change());
more.addEventListener('click', () => change({ ...view(), limit: limit + ${PAGE_SIZE} }));
list.addEventListener('toggle', ({ target }) => target.open && target.children.length === 1 && unpack(target), true);
theme.addEventListener('click', () => {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = dark ? 'light' : 'dark';
});
document.addEventListener('click', (event) => {
  const link = event.target.closest('a');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, '', link.href);
  arrive(link.hash === '#trials' ? link.dataset : view());
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === form.query) return;
  event.preventDefault();
  form.query.focus();
});
addEventListener('popstate', enter);
enter();
`;
