import { ApiError } from './errors.ts';

const BURST_SECONDS = 2;
const MAX_KEYS = 10_000;

/** A token bucket for each key. The function that is returned throws once a key is over the rate. */
export function rateLimit(perSecond: number, now = () => performance.now()): (key: string) => void {
  const burst = perSecond * BURST_SECONDS;
  const buckets = new Map<string, { left: number; at: number }>();
  return (key) => {
    const at = now();
    const before = buckets.get(key) ?? { left: burst, at };
    const left = Math.min(burst, before.left + ((at - before.at) / 1000) * perSecond);
    // The map is in order of last use, so the key that has been quiet longest makes room.
    buckets.delete(key);
    if (buckets.size >= MAX_KEYS) buckets.delete(buckets.keys().next().value!);
    buckets.set(key, { left: left >= 1 ? left - 1 : left, at });
    if (left < 1) throw new ApiError('rate_limited', `more than ${perSecond} requests a second`);
  };
}
