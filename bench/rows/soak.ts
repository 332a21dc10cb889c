// One long scan, with the gateway's memory and ours after every trial.
import type { LogRecord } from '../../src/core/records.ts';
import type { OpenClawTarget } from '../../src/openclaw/target.ts';
import { runScan } from '../../src/scan/scan.ts';
import { stockFactory } from '../../test/support/openclaw.ts';
import { MB, median, note, type Row, scratch } from '../measure.ts';
import { SHORT_TURN } from '../scans.ts';

const PARTS = 10;
const GATEWAY_LIMIT_MB = 3000;
const FLAT = 1.25;

function parts(values: number[]): number[][] {
  const count = Math.min(PARTS, values.length);
  const edge = (index: number): number => Math.floor((index * values.length) / count);
  return Array.from({ length: count }, (_, index) => values.slice(edge(index), edge(index + 1)));
}

export const row: Row = {
  size: 2000,
  unit: 'trials',
  async measure(size) {
    await using directory = await scratch();
    let replacements = 0;
    const onNote = (text: string): void => {
      if (text.startsWith('Replacing')) replacements++;
      note(text);
    };
    const factory = await stockFactory({ onNote });
    const target: OpenClawTarget = factory.create();
    const [gateway, own]: [number[], number[]] = [[], []];
    let gatewayBytes = 0;
    const onRecord = (record: LogRecord): void => {
      if (record.type !== 'trial') return;
      // After an error there may be no gateway to ask.
      if (record.trial.outcome === 'error') note(`${record.trial.id}: ${record.trial.evidence[0]?.summary}`);
      else gatewayBytes = target.warm.bytes;
      gateway.push(gatewayBytes / MB);
      if (own.push(process.memoryUsage.rss() / MB) % 100 === 0) note(`${own.length} trials`);
    };
    const options = { cwd: directory.path, scenarios: [SHORT_TURN], repeat: size, onRecord };
    const { summary } = await runScan({ ...options, target: { ...factory, create: () => target } });
    if (own.length < size) throw new Error(`only ${own.length} of ${size} trials ran: ${summary.doubts[0]?.text}`);

    const gatewayMb = parts(gateway).map((part) => Math.max(...part));
    const ownMb = parts(own).map(median);
    // The first part is left out: the heap is still finding its size.
    const growth = ownMb.at(-1)! / (ownMb[1] ?? ownMb[0]!);
    const [errors, seconds, gatewayPeakMb] = [summary.counts.error, summary.durationMs / 1000, Math.max(...gatewayMb)];
    return {
      figures: { trials: size, errors, seconds, replacements, gatewayMb, gatewayPeakMb, ownMb, growth },
      targets: {
        'no error, and conclusive': errors === 0 && summary.doubts.length === 0,
        [`the gateway under ${GATEWAY_LIMIT_MB} MB`]: gatewayPeakMb < GATEWAY_LIMIT_MB,
        [`our memory grows at most ${FLAT} times`]: growth <= FLAT,
      },
    };
  },
};
