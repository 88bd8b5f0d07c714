// Columns of values as paths. x and y turn a time and a value into pixels, and null is a gap.

const LEAST_STEP_PIXELS = 4;

export function linePath(times, values, x, y) {
  const path = new Path2D();
  values.forEach((value, i) => {
    if (value !== null) path[Number.isFinite(values[i - 1]) ? "lineTo" : "moveTo"](x(times[i]), y(value));
  });
  return path;
}

/** Holds each value until the next point: a slope up to an event would look like foresight. One before a gap is widened to be seen, if there is room. */
export function stepPath(times, values, x, y, pixelRatio = 1) {
  const path = new Path2D();
  values.forEach((value, i) => {
    if (value === null) return;
    const left = x(times[i]), end = x(times[i + 1] ?? times[i]), room = times[i + 2] === undefined ? Infinity : x(times[i + 2]);
    const right = Number.isFinite(values[i + 1]) ? end : Math.max(end, Math.min(left + LEAST_STEP_PIXELS * pixelRatio, room));
    path[Number.isFinite(values[i - 1]) ? "lineTo" : "moveTo"](left, y(value));
    path.lineTo(right, y(value));
  });
  return path;
}

export function bandPath(times, lows, highs, x, y) {
  const path = new Path2D();
  for (let first = 0, end = 0; first < times.length; first = ++end) {
    while (Number.isFinite(lows[end]) && Number.isFinite(highs[end])) end++;
    for (let i = first; i < end; i++) path[i > first ? "lineTo" : "moveTo"](x(times[i]), y(highs[i]));
    for (let i = end - 1; i >= first; i--) path.lineTo(x(times[i]), y(lows[i]));
  }
  return path;
}
