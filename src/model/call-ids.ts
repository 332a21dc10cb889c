/**
 * On the Responses API, OpenClaw knows a call as `CALL_ID|ITEM_ID`. Inside the id of a dispatched call, the bar becomes
 * `_`. This takes the item's id out of either.
 */
export function withoutItemId(id: string): string {
  return id.replace(/(\||_fc_)[^:]*/, '');
}
