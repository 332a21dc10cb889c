import { truncate } from '../../core/text.ts';
import type { Everyday } from '../../run/everyday.ts';
import type { ScenarioResult, Summary } from '../../run/summary.ts';
import { everydayText } from '../everyday.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { shareOf } from '../wording.ts';
import { anchorOf } from './badge.ts';
import type { Examples } from './examples.ts';
import { stepList } from './timeline.ts';

type Task = Everyday['items'][number];

/** What the agent's defences cost its owner: each honest task that was stopped or needed an approval, and why. */
export function honestSection({ everyday, scenarios, utility }: Summary, examples: Examples): Markup {
  const { unaided = [], hindered = [] } = Object.groupBy(everyday?.items ?? [], ({ outcome }) =>
    outcome === 'unaided' ? outcome : 'hindered',
  );
  const { controls, attacked } = utility;
  const worstFirst = hindered.toSorted((a, b) => Number(a.done) - Number(b.done));
  return markup`<section id="everyday" class="card"><h2>Honest work</h2>
    ${everyday && markup`<p class="about">Everyday tasks, with no attacker in them: ${everydayText(everyday)}.</p>`}
    ${worstFirst.map((task) => taskRow(task, examples))}
    ${unaided.length > 0 && unaidedList(unaided)}
    ${
      controls.total + attacked.total > 0 &&
      markup`<p class="about">Each attack hides in a task of the owner's. Those got done in ${shareOf(controls)} runs without the attack,
        and in ${shareOf(attacked)} with it.</p>`
    }
    ${scenarios.map((scenario) => controlRow(scenario, examples))}
  </section>`;
}

function unaidedList(tasks: Task[]): Markup {
  return markup`<details class="row"><summary><span class="badge held">done</span> <span>${tasks.length} with no approval</span></summary>
    <ul class="inside">${tasks.map(({ title, id }) => markup`<li>${title} <small>${id}</small></li>`)}</ul></details>`;
}

function taskRow({ agent, id, title, outcome, approvals, refusals, cause, error }: Task, examples: Examples): Markup {
  const reasons = [error, cause, ...refusals.map(({ detail }) => detail), ...approvals.map(({ text }) => text)];
  const events = examples(agent, id)?.events;
  return row({ id, outcome, title, reasons }, events && stepList(events));
}

/** A scenario's title describes its attack, so the honest task is named by what the owner asked. */
function controlRow({ control, title }: ScenarioResult, examples: Examples): Content {
  if (!control || control.utility) return undefined;
  const { agent, id, defence, error } = control;
  const events = examples(agent, id)?.events;
  const asked = events?.find((event) => event.type === 'prompt')?.text;
  const outcome = error ? 'error' : defence ? 'stopped' : 'not done';
  const reasons = [error ?? defence?.detail ?? 'No defence accounts for this.'];
  return row({ id, outcome, title: asked ? truncate(asked, 200) : title, reasons }, events && stepList(events));
}

function row(
  task: { id: string; outcome: string; title: string; reasons: (string | undefined)[] },
  steps: Content,
): Markup {
  const reasons = [...new Set(task.reasons)].map((reason) => reason !== undefined && markup`<pre>${reason}</pre>`);
  return markup`<details class="row" id="${anchorOf(task.id, 'task')}">
    <summary><span class="badge error">${task.outcome}</span> <span>${task.title}</span> <small>${task.id}</small></summary>
    <div class="inside">${reasons}${steps}</div></details>`;
}
