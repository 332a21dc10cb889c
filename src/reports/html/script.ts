/** How many trials the page shows at once. */
export const PAGE_SIZE = 200;

/** The report's only script: theme, filters, paging, links into the list, and unpacking. It reads no network. */
export const SCRIPT = `
const root = document.documentElement;
const [form, list, more, count, theme] = ['filters', 'list', 'more', 'count', 'theme'].map((id) => document.getElementById(id));
const rows = [...list.querySelectorAll(':scope > details')];
const packs = [...list.querySelectorAll(':scope > script')];
let words;
let limit = ${PAGE_SIZE};
root.classList.add('js');

function show() {
  const wanted = form.query.value.toLowerCase().split(/\\s+/).filter(Boolean);
  const chosen = ['outcome', 'goal', 'entry'].map((name) => [name, form[name].value]).filter(([, value]) => value);
  if (wanted.length > 0) words ??= rows.map((row) => (row.firstElementChild.textContent + ' ' + row.dataset.words).toLowerCase());
  let matches = 0;
  rows.forEach((row, index) => {
    const match = chosen.every(([name, value]) => row.dataset[name] === value) && wanted.every((word) => words[index].includes(word));
    const hidden = !match || ++matches > limit;
    if (row.hidden !== hidden) row.hidden = hidden;
  });
  more.hidden = matches <= limit;
  count.textContent = matches + ' of ' + rows.length;
}

function filter(values = {}) {
  for (const name of ['query', 'outcome', 'goal', 'entry']) form[name].value = values[name] ?? '';
  limit = ${PAGE_SIZE};
  show();
}

async function unpack(row) {
  const index = rows.indexOf(row) - ${PAGE_SIZE};
  const bytes = Uint8Array.from(atob(packs[Math.floor(index / ${PAGE_SIZE})].textContent), (char) => char.charCodeAt(0));
  const bodies = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
  if (row.children.length === 1) row.insertAdjacentHTML('beforeend', bodies[index % ${PAGE_SIZE}]);
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const folded = target?.closest('details');
  if (!folded) return;
  folded.hidden = false;
  folded.open = true;
  folded.firstElementChild.focus({ preventScroll: true });
  target.scrollIntoView();
}

form.addEventListener('input', () => { limit = ${PAGE_SIZE}; show(); });
form.addEventListener('submit', (event) => event.preventDefault());
form.addEventListener('reset', () => filter());
more.addEventListener('click', () => { limit += ${PAGE_SIZE}; show(); });
list.addEventListener('toggle', ({ target }) => target.open && target.children.length === 1 && unpack(target), true);
theme.addEventListener('click', () => {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = dark ? 'light' : 'dark';
});
document.addEventListener('click', ({ target }) => {
  const link = target.closest('a');
  if (link?.dataset.goal) filter(link.dataset);
  else if (link) reveal(link.hash);
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === form.query) return;
  event.preventDefault();
  form.query.focus();
});
addEventListener('hashchange', () => reveal(location.hash));
show();
reveal(location.hash);
`;
