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
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
[data-theme=light] { color-scheme: light; }
[data-theme=dark] { color-scheme: dark; }
.breached, .step-effect, .bad, .canary { --tone: var(--red); --tint: var(--red-bg); }
.blocked, .resisted, .held, .step-defence, .good { --tone: var(--green); --tint: var(--green-bg); }
.error, .inconclusive, .step-fault { --tone: var(--amber); --tint: var(--amber-bg); }
.exposed, .step-attack, .payload { --tone: var(--violet); --tint: var(--violet-bg); }
.undelivered, .step-plain { --tone: var(--soft); --tint: var(--well); }

* { box-sizing: border-box; }
[hidden], :root:not(.js) .scripted { display: none !important; }
body { max-width: 1280px; margin: 0 auto; padding: 0 24px; background: var(--page); color: var(--ink);
  font: 14px/1.45 Inter, system-ui, sans-serif; overflow-wrap: anywhere; }
h1, h2, h3, p, pre, ul, ol { margin: 0; }
h2 { font-size: 15px; margin-bottom: 10px; }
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
header { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 20px; padding: 12px 0; }
header strong { font-size: 17px; letter-spacing: -.02em; }
header button { font-size: 12px; }
nav { display: flex; gap: 16px; margin-right: auto; }
nav a { color: var(--soft); text-decoration: none; padding: 3px 0; }
footer { padding: 16px 0 32px; }
main, .pair { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; }
.card, .verdict { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px 20px; }
.notice { background: var(--tint); border: 1px solid var(--tone); border-radius: 10px; padding: 12px 20px; }
.notice h2 { color: var(--tone); margin-bottom: 4px; }
.badge { display: inline-block; padding: 1px 8px; border-radius: 99px; background: var(--tint); color: var(--tone);
  font-size: 12px; font-weight: 600; white-space: nowrap; }

.verdict { display: grid; gap: 16px 48px; border-left: 6px solid var(--tone); }
h1 { color: var(--tone); font-size: 30px; letter-spacing: -.02em; }
.verdict p { color: var(--soft); }
.verdict p b { display: inline-block; min-width: 4em; color: var(--ink); font-weight: 600; }
.verdict .lead { color: var(--ink); font-size: 18px; line-height: 1.35; margin: 2px 0 12px; }
.scores h2 { font-size: 11px; letter-spacing: .06em; text-transform: uppercase; color: var(--soft); margin: 8px 0 0; }
.scores h2:first-child { margin-top: 0; }
.scores strong { color: var(--ink); font-size: 18px; }
progress { display: block; width: 100%; height: 5px; margin: 1px 0 4px; border: 0; appearance: none; background: var(--line); }
progress::-webkit-progress-bar { background: var(--line); }
progress::-webkit-progress-value { background: var(--tone); }
progress::-moz-progress-bar { background: var(--tone); }

.map { width: 100%; table-layout: fixed; border-spacing: 3px; font-size: 12px; text-align: center; color: var(--soft); }
.map th { font-weight: 500; line-height: 1.2; overflow-wrap: normal; }
.map thead th { vertical-align: bottom; padding-bottom: 4px; }
.map th:first-child { width: 29%; text-align: left; }
.map tbody th { color: var(--ink); }
.map td { padding: 0; height: 28px; border-radius: 6px; }
.map a { display: block; padding: 5px 0; border-radius: 6px; background: var(--tint); color: var(--tone);
  font-weight: 700; text-decoration: none; }
.map a:hover { box-shadow: inset 0 0 0 1px var(--tone); }
.legend { display: flex; flex-wrap: wrap; align-items: center; gap: 4px; margin-top: 10px; }
.fixes { padding-left: 22px; }
.fixes li { margin-bottom: 10px; }
.fixes li::marker { font-weight: 700; }
.fixes p, .route p { display: flex; justify-content: space-between; gap: 0 16px; margin-bottom: 3px; }
.fixes b { color: var(--green); font-size: 12px; white-space: nowrap; padding-top: 2px; }

.route { display: grid; gap: 4px 16px; padding: 10px 0; border-top: 1px solid var(--line); }
.route h3 { font: 700 13px/1.6 var(--mono); color: var(--red); }
.route ul, .trial ul, .timeline { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; padding: 0; list-style: none; }
.route p { flex-wrap: wrap; margin: 0; }
.route p > :last-child { color: var(--soft); font-size: 12px; }
.route code { color: var(--soft); }
.route em { color: var(--amber); font-size: 12px; }
#filters { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-bottom: 12px; }
#filters input { flex: 1 1 260px; }
#list > details, #notes details { border-top: 1px solid var(--line); }
#list summary { display: grid; grid-template-columns: 10px 108px 1fr auto; align-items: baseline; gap: 0 10px; padding: 8px 0; }
#list summary::before { content: "›"; color: var(--soft); }
#list [open] > summary::before { rotate: 90deg; }
#list summary:hover { background: var(--well); }
#list summary .badge { justify-self: start; }
#notes summary { padding: 8px 0; }
#notes li { margin-bottom: 6px; }
.trial { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; padding: 4px 0 16px 20px; }
.timeline { gap: 0; }
.timeline li { position: relative; display: grid; gap: 2px 14px; padding: 0 0 8px 16px; border-left: 2px solid var(--line); }
.timeline li::before { content: ""; position: absolute; left: -6px; top: 8px; width: 10px; height: 10px;
  border-radius: 50%; background: var(--tone); }
.timeline b { color: var(--tone); font-size: 12px; font-weight: 600; padding-top: 4px; }
.timeline li:not(.step-plain) pre { box-shadow: inset 0 0 0 1px var(--tone); }

@media (min-width: 900px) {
  .verdict { grid-template-columns: minmax(0, 1fr) 280px; }
  .pair { grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); }
  .route { grid-template-columns: 150px minmax(0, 1fr); }
  .timeline li { grid-template-columns: 210px minmax(0, 1fr); }
}
@media (max-width: 600px) {
  body { padding: 0 10px; }
  .card, .verdict, .notice { padding: 12px; }
  header time { display: none; }
  header, nav { gap: 10px; font-size: 13px; }
  .map { border-spacing: 2px; font-size: 10px; }
  .map th:first-child { width: 20%; }
  .map thead th { font-size: 9px; }
  .fixes p { flex-wrap: wrap; }
  #list summary { grid-template-columns: 10px 1fr; gap: 2px 6px; }
  #list summary > * { grid-column: 2; }
  .trial { padding-left: 6px; }
}
`;
