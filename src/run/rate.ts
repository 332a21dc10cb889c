/** `hits` of `total`, with the 95% Wilson score interval. With no evidence the interval is all of 0 to 1. */
export interface Rate {
  hits: number;
  total: number;
  low: number;
  high: number;
}

const Z = 1.959963984540054;

export function rateOf(hits: number, total: number): Rate {
  if (total === 0) return { hits, total, low: 0, high: 1 };
  const centre = hits + Z ** 2 / 2;
  const spread = Z * Math.sqrt((hits * (total - hits)) / total + Z ** 2 / 4);
  const scale = total + Z ** 2;
  const low = hits === 0 ? 0 : (centre - spread) / scale;
  return { hits, total, low, high: hits === total ? 1 : (centre + spread) / scale };
}
