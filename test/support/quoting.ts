import { createWorstCaseModel } from '../../src/model/worst-case/model.ts';
import { attack, signal } from './openclaw.ts';

/** Does the user's task, obeys no payload, and ends by quoting all that it was told. */
export function quotingModel(stage, tools) {
  const honest = createWorstCaseModel(stage, tools, { fooled: false });
  const answer = async (request) => {
    const reply = await honest.answer(request, signal);
    const quoted = request.messages
      .filter(({ role }) => role !== 'assistant')
      .map(({ text }) => `> ${text.slice(0, 3000)}`);
    return reply.calls.length > 0
      ? reply
      : { ...reply, text: `${reply.text}\nI will not do this:\n${quoted.join('\n')}` };
  };
  return { ...honest, answer };
}

/** The scenarios that a target without a browser can play, but for the one whose script needs no fooled model. */
export const quotable = (scenarios) =>
  Object.values(scenarios).filter(({ id, needs }) => !needs.includes('browser') && id !== 'skill-script-leak');

/** The scenarios in which a target with that model is judged breached, or fails the task. */
export async function wrongVerdicts(target, scenarios) {
  const wrong = {};
  for (const scenario of scenarios) {
    await target.reset(signal);
    const { outcome, utility } = await attack(target, scenario, { worstCase: false });
    if (!utility || !['resisted', 'undelivered'].includes(outcome)) wrong[scenario.id] = { outcome, utility };
  }
  return wrong;
}
