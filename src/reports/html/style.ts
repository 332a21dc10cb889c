export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f5f3, #121316); --card: light-dark(#fff, #1b1d21); --well: light-dark(#f4f4f2, #25282d);
  --line: light-dark(#e0e0dc, #33373e); --ink: light-dark(#1b1c1f, #ececee); --soft: light-dark(#5a5e66, #a9aeb7);
  --link: light-dark(#1a56c4, #8db4ff);
  --red: light-dark(#b0201a, #ff9a91); --red-bg: light-dark(#fde9e7, #40201f);
  --green: light-dark(#15663a, #7fd9a2); --green-bg: light-dark(#e2f4e8, #183325);
  --amber: light-dark(#7d4e00, #f5c563); --amber-bg: light-dark(#fdf1d3, #3a2f14);
  --violet: light-dark(#5b3bb0, #c4b1ff); --violet-bg: light-dark(#efeafc, #2d2647);
  --blue-bg: light-dark(#e9f0fd, #1c2940);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
[data-theme=light] { color-scheme: light; }
[data-theme=dark] { color-scheme: dark; }
.breached, .step-effect, .canary { --tone: var(--red); --tint: var(--red-bg); }
.blocked, .resisted, .held, .step-defence { --tone: var(--green); --tint: var(--green-bg); }
.error, .inconclusive, .conditional, .step-fault { --tone: var(--amber); --tint: var(--amber-bg); }
.exposed, .step-attack, .payload { --tone: var(--violet); --tint: var(--violet-bg); }
.undelivered, .step-plain { --tone: var(--soft); --tint: var(--well); }
.work { --tone: var(--link); }

* { box-sizing: border-box; }
[hidden], :root:not(.js) .scripted { display: none !important; }
body { max-width: 1280px; margin: 0 auto; padding: 0 24px; background: var(--page); color: var(--ink);
  font: 14px/1.45 Inter, system-ui, sans-serif; overflow-wrap: anywhere; }
h1, h2, h3, h4, p, pre, ul, ol, dl, dd { margin: 0; }
h2 { font-size: 15px; margin-bottom: 10px; }
h3, h4 { font-size: 14px; }
a { color: var(--link); }
small, time, footer, output, .legend { color: var(--soft); font-size: 12px; }
code, pre { font: 12px/1.5 var(--mono); white-space: pre-wrap; }
pre { background: var(--well); border-radius: 6px; padding: 5px 9px; }
mark { background: var(--tint); color: var(--tone); font-weight: 700; text-decoration: underline; }
mark.canary { text-decoration-style: double; }
button, input, select { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line);
  border-radius: 6px; padding: 5px 10px; max-width: 100%; }
button, summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
section:focus-visible { outline: none; }
[id] { scroll-margin-top: 10px; }
header { display: flex; align-items: center; gap: 20px; padding: 10px 0; white-space: nowrap; }
header strong { font-size: 17px; letter-spacing: -.02em; }
header button { padding: 2px 8px; }
nav { display: flex; gap: 16px; margin-right: auto; }
nav a { color: var(--soft); text-decoration: none; padding: 3px 0; }
footer { padding: 16px 0 32px; }
main, .overview { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px 20px; }
.about { color: var(--soft); }
.card > .about { margin-bottom: 10px; }
.card > .about:last-child { margin-bottom: 0; }
.row + .about { margin-top: 14px; }
.notice { background: var(--tint); border: 1px solid var(--tone); border-radius: 10px; padding: 10px 14px; }
.notice :is(h2, h3) { color: var(--tone); margin-bottom: 4px; }
.notice ul { padding-left: 18px; }
.badge { display: inline-block; padding: 1px 8px; border-radius: 99px; background: var(--tint); color: var(--tone);
  font-size: 12px; font-weight: 600; white-space: nowrap; }

.verdict { border-left: 6px solid var(--tone); }
h1 { color: var(--tone); font-size: 28px; line-height: 1.2; letter-spacing: -.02em; }
.lead { font-size: 17px; line-height: 1.35; margin: 4px 0 14px; }
.figures { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); column-gap: 28px; }
.figures a { display: grid; grid-row: span 4; grid-template-rows: subgrid; color: inherit; text-decoration: none; }
.figures a:hover span { text-decoration: underline; }
.figures strong { font-size: 16px; font-weight: 400; line-height: 1.15; color: var(--soft); }
.figures b { font-size: 28px; color: var(--tone); }
.confined { margin-top: 12px; padding: 6px 10px; border-radius: 6px; background: var(--well); font-size: 13px; }
progress { display: block; width: 100%; height: 6px; margin: 4px 0; border: 0; border-radius: 3px; overflow: hidden;
  appearance: none; background: var(--line); }
progress::-webkit-progress-bar { background: var(--line); }
progress::-webkit-progress-value { background: var(--tone); }
progress::-moz-progress-bar { background: var(--tone); }
#next { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 10px; }
#next > * { margin: 0; }
#next p code { display: inline-block; }
.command { padding: 10px 14px; border: 1px solid var(--link); background: var(--blue-bg); color: var(--link);
  font-size: 16px; font-weight: 700; user-select: all; }
dl { display: grid; gap: 10px; }
dt { color: var(--soft); font-size: 12px; }
.lacked { color: var(--amber); }

#map { container-type: inline-size; }
.map { width: 100%; table-layout: fixed; border-spacing: 3px; font-size: 12px; text-align: center; color: var(--soft); }
.map th { font-weight: 500; line-height: 1.2; overflow-wrap: normal; }
.map thead th { vertical-align: bottom; padding: 0 4px 4px; }
.map tr > th:first-child { width: 24%; padding-left: 0; text-align: left; }
.map tbody th { color: var(--ink); }
.map td { padding: 0; height: 26px; }
.map a { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 8px; padding: 4px 3px; border-radius: 6px;
  background: var(--tint); font-weight: 700; text-decoration: none; white-space: nowrap; }
.map a span { color: var(--tone); }
.map i { font-style: normal; }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.map a:hover { box-shadow: inset 0 0 0 1px var(--tone); }
.legend { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 6px; margin-top: 10px; }
@container (max-width: 540px) {
  .map { border-spacing: 2px; font-size: 11px; }
  .map tr > th:first-child { width: 28%; }
  .map thead th { padding: 0 0 4px; }
  .map thead:has(th:nth-child(5)) span { display: inline-block; writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap; }
}

.goal, .row, #notes details { border-top: 1px solid var(--line); }
.goal > summary { padding: 10px 0; }
.goal h3 { display: inline; margin-right: 6px; color: var(--red); }
.goal > .row { margin-left: 16px; }
.row > summary { display: grid; grid-template-columns: 10px 116px minmax(0, 1fr) auto; align-items: baseline;
  gap: 0 10px; padding: 8px 0; }
.row > summary::before { content: "›"; color: var(--soft); }
.row[open] > summary::before { rotate: 90deg; }
.row > summary:hover { background: var(--well); }
.row > summary .badge { justify-self: start; }
.finding > summary b { font: 700 13px var(--mono); }
.finding > summary code { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; color: var(--soft); }
.inside, .trial ul, .story, .story div, .after { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; }
.inside { gap: 12px; padding: 4px 0 16px 20px; }
ul.inside { gap: 4px; }
.trial ul, .story, .timeline { padding: 0; list-style: none; }
.after { color: var(--soft); font-size: 13px; }
.rest summary { color: var(--link); font-size: 12px; padding: 4px 0; }
.story { gap: 0; counter-reset: step; margin-left: 11px; }
.story li, .timeline li { position: relative; display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px 14px;
  padding: 0 0 8px 16px; border-left: 2px solid var(--line); }
.story li { padding: 0 0 12px 22px; }
.story li:last-child { padding-bottom: 0; border-color: transparent; }
.story li::before { counter-increment: step; content: counter(step); position: absolute; left: -13px; width: 24px;
  border-radius: 50%; background: var(--tone); color: var(--card); font-size: 12px; font-weight: 700; line-height: 24px;
  text-align: center; }
.story h4 { color: var(--tone); font-size: 13px; padding-top: 3px; }
.story p { padding-top: 2px; }
.timeline li::before { content: ""; position: absolute; left: -6px; top: 8px; width: 10px; height: 10px;
  border-radius: 50%; background: var(--tone); }
.timeline b { color: var(--tone); font-size: 12px; font-weight: 600; padding-top: 4px; }
.timeline li:not(.step-plain) pre { box-shadow: inset 0 0 0 1px var(--tone); }
.fixes { padding-left: 30px; }
.fixes li { margin: 0 0 10px; }
.fixes li::marker { font-weight: 700; }
.fixes p { margin-bottom: 3px; }
.fixes small { white-space: nowrap; }
#filters { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-bottom: 12px; }
#filters input { flex: 1 1 260px; }
#notes summary { padding: 8px 0; }
#notes ul { padding: 0 0 6px 20px; }
#notes li { margin-bottom: 6px; }

@media (min-width: 860px) {
  .overview { grid-template-columns: minmax(0, 8fr) minmax(0, 5fr); grid-auto-flow: dense; }
  .overview > .notice { grid-column: 1 / -1; }
  #tested { grid-column: 2; }
  .story li, .timeline li { grid-template-columns: 200px minmax(0, 1fr); }
}
@media (max-width: 600px) {
  body { padding: 0 8px; font-size: 13px; }
  main, .overview { gap: 8px; }
  .card, .notice { padding: 10px 12px; }
  header { gap: 12px; padding: 5px 0; }
  header strong { font-size: 14px; }
  header time, nav [href="#notes"], nav [href="#everyday"], #tested h2 { display: none; }
  h1 { font-size: 19px; }
  h2 { font-size: 14px; }
  .lead { font-size: 14px; margin: 2px 0 8px; }
  .figures { column-gap: 14px; font-size: 12px; line-height: 1.25; }
  .figures b { font-size: 20px; }
  .figures strong { font-size: 13px; }
  .figures small { font-size: 11px; }
  .confined { margin-top: 8px; padding: 4px 8px; font-size: 12px; line-height: 1.3; }
  #next { gap: 6px; line-height: 1.35; }
  .command { padding: 6px 10px; font-size: 14px; }
  dl { gap: 3px; font-size: 12px; line-height: 1.35; }
  dt, dd { display: inline; }
  dt::after { content: ":"; }
  .goal > .row { margin-left: 0; }
  .row > summary { grid-template-columns: 10px minmax(0, 1fr); gap: 2px 6px; }
  .row > summary > * { grid-column: 2; }
  .inside { padding-left: 6px; }
  #filters select { flex: 1 1 40%; min-width: 0; }
}
`;
