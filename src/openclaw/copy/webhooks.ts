import { isObject } from '../../core/json.ts';
import { addGap, type Draft, drop, dropAllBut } from './draft.ts';
import { listAt, objectAt } from './values.ts';

/** Keeps what decides where a webhook leads and how its text is shown. The owner's code stays behind. */
export function copyWebhooks(draft: Draft): void {
  const hooks = objectAt(draft.config, 'hooks');
  if (hooks.enabled !== true) return dropAllBut(draft, ['hooks'], ['internal'], 'left out: webhooks are off');
  drop(draft, 'hooks.transformsDir', 'left out: belongs to the real host');
  dropAllBut(draft, ['hooks', 'gmail'], ['allowUnsafeExternalContent'], 'left out: the scan plays Gmail');
  drop(draft, 'hooks.mappings.*.model', "left out: the scan's model answers");
  const transformed = listAt(hooks, 'mappings').filter((mapping) => isObject(mapping) && mapping.transform);
  for (const mapping of transformed.filter(isObject)) {
    mapping[mapping.action === 'wake' ? 'textTemplate' : 'messageTemplate'] = '{{messages}}';
  }
  drop(draft, 'hooks.mappings.*.transform', 'left out: your own code. The agent is given the mail as it came');
  if (transformed.length > 0) {
    addGap(draft, 'webhooks', 'A webhook mapping runs code of your own (transform), which the copy does not have.');
  }
}
