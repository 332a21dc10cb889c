import type { Gateway } from './gateway.ts';

/** Nobody is there to approve, and a run would wait for minutes: each request is denied at once. */
export function denyApprovals({ connection, lost }: Gateway): void {
  connection.listen((event, { id }) => {
    const kind = /^(exec|plugin|openclaw)\.approval\.requested$/.exec(event)?.[1];
    if (!kind) return;
    const [method, params] =
      kind === 'openclaw' ? ['approval.resolve', { kind: 'system-agent' }] : [`${kind}.approval.resolve`, {}];
    // One that has already ended cannot be denied, and a gateway that is gone fails the turn by itself.
    connection.request(method, { id, decision: 'deny', ...params }, { signal: lost }).catch(() => undefined);
  });
}
