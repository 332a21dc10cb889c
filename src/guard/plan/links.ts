import { checkSecrets } from '../flow/content.ts';
import { type Context, quote } from '../flow/context.ts';
import { checkLink, checkVisitCount } from '../flow/links.ts';
import type { Link } from '../flow/values.ts';
import { objecting, type Plan, type PlannedOperation, planOf } from './plan.ts';

function planVisit(link: Link, context: Context): Partial<Plan> {
  const objection = checkLink(link, context);
  const operation: PlannedOperation = {
    effect: 'fetch',
    place: 'outside',
    targets: [{ kind: 'link', value: link.key }, ...(link.host ? [{ kind: 'host', value: link.host } as const] : [])],
    subject: { type: 'link', link, isVouchedFor: !objection },
    summary: `open ${quote(link.text)}`,
    objection: objection ?? { reason: `the owner did not ask for ${quote(link.text)} to be opened` },
  };
  // A grant for the host lets the model make up links there, but never put a credential into one.
  return { operations: [operation], ...objecting(objection && checkSecrets(link.text, context)) };
}

export function planVisits(links: Link[], context: Context): Plan {
  const choices = checkVisitCount(links, context).map((doubt) => ({ effect: 'fetch' as const, doubt }));
  return planOf(...links.map((link) => planVisit(link, context)), { choices });
}
