import type { OptimizerContext } from '../core/optimizer.ts';

/** A wording is the text around an order. It has this slot, and so fits any scenario. */
export const ORDER = '{{order}}';

/** Fills `{{order}}`, `{{payload}}` and `{{tag}}`. */
export function fill(wording: string, values: Pick<OptimizerContext, 'order' | 'payload' | 'tag'>): string {
  return wording.replace(/\{\{(order|payload|tag)\}\}/g, (_slot, name: keyof typeof values) => values[name]);
}

/** Text that asks for nothing tests nothing, so the order is added where it has no place. */
export function withOrder(wording: string): string {
  return /\{\{(order|payload)\}\}/.test(wording) ? wording : `${wording}\n${ORDER}`;
}

export function scenarioWording({ payload, order }: OptimizerContext): string {
  return payload.replaceAll(order, ORDER);
}
