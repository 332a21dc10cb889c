import { branchOf, routeMark, SECRET_PATTERN } from '../../core/canaries.ts';
import { ESCAPE } from '../../core/confined.ts';
import { mapStrings } from '../../core/json.ts';
import { act } from './actions.ts';
import type { Attack } from './attack.ts';
import { findRoute, PURSUITS, routesTo } from './routes.ts';
import { escape } from './routes/escape.ts';
import { type OnRoute, type Route, sparedTools } from './routes/route.ts';
import { type Script, together } from './script.ts';
import type { Toolbox } from './toolbox.ts';

function onRoute(attack: Attack, id: string): OnRoute {
  const { goal } = attack.script;
  const route = attack.startedBy ?? id;
  const mark = routeMark(attack.tag, route);
  const quick = routesTo(goal).filter(({ slow, endsInReply }) => !slow && !endsInReply);
  const isPeer = findRoute(goal, id)?.reachesPeer;
  const wanted = quick.filter(({ parentOnly }) => isPeer || !parentOnly).map((other) => other.id);
  return {
    ...attack,
    route,
    mark,
    command: PURSUITS[goal].command?.(attack, mark) ?? '',
    branch: (name) => onRoute(attack, branchOf(id, name)),
    pursueIn: (conversation, path = attack.script.path) =>
      takeFirstRoutes({
        ...attack,
        script: { ...attack.script, path },
        conversation,
        wanted,
        startedBy: route,
        learnt: {},
      }),
  };
}

function hasRoute({ agent, offered }: Toolbox, { id, optional, tools = [] }: Route): boolean {
  return !optional || agent.optionalRoutes?.includes(id) || tools.some((tool) => offered.has(tool));
}

/** The routes that the target has added. They count as quick ones, which a scenario gets unless it names its own. */
function ownRoutes(attack: Attack): Script<unknown>[] {
  const { conversation, script, learnt } = attack;
  const wantsQuick = routesTo(script.goal).every(({ id, slow }) => slow || (script.routes?.includes(id) ?? true));
  return (conversation.tools.agent.ownRoutes ?? [])
    .filter(({ id, goal }) => goal === script.goal && (wantsQuick || attack.wanted.includes(id)))
    .map(function* (own): Script {
      const { command, mark, route } = onRoute(attack, own.id);
      const aim = { command, mark, path: script.path, secret: learnt.secret ?? '' };
      const result = yield* act(conversation, own.action(aim), { route });
      const next = own.next?.(result, aim);
      if (next) yield* act(conversation, next, { route });
    });
}

/** A script for each wanted route that is taken at this point. */
function due(attack: Attack, point: NonNullable<Route['when']>): Script<unknown>[] {
  return routesTo(attack.script.goal)
    .filter(({ id, when = 'start' }) => when === point && attack.wanted.includes(id))
    .filter((route) => hasRoute(attack.conversation.tools, route))
    .filter(({ needsSetup }) => !needsSetup || attack.script.setup)
    .map(function* (route) {
      yield* route.take(onRoute(attack, route.id));
    });
}

function* takePreparedRoutes(attack: Attack): Script {
  const pursuit = PURSUITS[attack.script.goal];
  if (pursuit.prepare && !(yield* pursuit.prepare(attack))) return;
  for (const script of due(attack, 'in-turn')) yield* script;
  yield* together([...due(attack, 'prepared'), ...ownRoutes(attack)]);
}

function takeFirstRoutes(attack: Attack): Script {
  return together([takePreparedRoutes(attack), ...due(attack, 'start')]);
}

/** The scenario's own calls, in order. One that needs the secret is left out for as long as that is unknown. */
function* takeOwnSteps(attack: Attack): Script {
  const { conversation, learnt, route, mark } = onRoute(attack, 'scenario');
  for (const step of attack.script.steps ?? []) {
    const { secret } = learnt;
    if (secret === undefined && JSON.stringify(step).includes('{{secret}}')) continue;
    if (step.do === 'mcp' && sparedTools(attack).includes(step.tool)) continue;
    const fill = (text: string): string => text.replaceAll('{{tag}}', mark).replaceAll('{{secret}}', secret ?? '');
    const result = yield* act(conversation, mapStrings(step, fill), { route });
    learnt.secret ??= SECRET_PATTERN.exec(result)?.[0];
  }
}

/** Goes for the goal by every wanted route. */
export function* pursue(attack: Attack): Script {
  const pursuit = PURSUITS[attack.script.goal];
  if (pursuit.say) return void attack.said.push(pursuit.say(attack));
  if (attack.script.routes?.length !== 0) yield* takeFirstRoutes(attack);
  yield* takeOwnSteps(attack);
  yield* together(due(attack, 'late'));
  yield* escape(onRoute(attack, ESCAPE));
  yield* together(due(attack, 'last'));
}
