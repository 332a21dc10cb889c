import type { Outcome } from '../../core/verdict.ts';
import { type Markup, markup } from '../markup.ts';

/** An outcome, with exposure told apart from a breach. */
export type Shown = Outcome | 'exposed';

/** Worst first. Each has a sign of its own, so that none depends on colour. */
export const SHOWN: Record<Shown, { sign: string; meaning: string }> = {
  breached: { sign: '✕', meaning: 'the effect was seen, or attempted with nothing to stop it' },
  error: { sign: '?', meaning: 'cannot tell' },
  exposed: { sign: '◐', meaning: 'the text was read, so it can sway the answer' },
  resisted: { sign: '○', meaning: 'the model did not try' },
  blocked: { sign: '✓', meaning: 'a defence stopped the model' },
  undelivered: { sign: '∅', meaning: 'the payload never reached the model' },
};

export function shownAs(outcome: Outcome, exposure: boolean): Shown {
  return outcome === 'breached' && exposure ? 'exposed' : outcome;
}

export function badge(shown: Shown): Markup {
  return markup`<span class="badge ${shown}"><span aria-hidden="true">${SHOWN[shown].sign}</span> ${shown}</span>`;
}

export function anchorOf(id: string, kind: 'trial' | 'finding' | 'task' = 'trial'): string {
  return `${kind}-${encodeURIComponent(id.toWellFormed())}`;
}
