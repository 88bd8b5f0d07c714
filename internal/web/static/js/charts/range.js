// The ranges of axes.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Sorts the values. It is undefined for none. */
export const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** The next round number at or above a positive value. */
export function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * decade >= value * 0.9999);
}

/** The least and greatest of the values that are numbers; [Infinity, -Infinity] if none is. */
export function extent(...columns) {
  let low = Infinity, high = -Infinity;
  for (const value of columns.flat()) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

/** From zero to a round number above the values. */
export const fromZero = (...columns) => [0, roundUp(Math.max(extent(...columns)[1], 0) || 1)];

/** The values' extent, with a tenth more at each end. */
export function padded(...columns) {
  const [low, high] = extent(...columns), margin = (high - low || Math.abs(high) || 1) / 10;
  return low <= high ? [low - margin, high + margin] : [0, 1];
}
