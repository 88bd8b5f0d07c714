// A curve is the daemon's answer to a request for a chart: {from, to, t, curve: {key: column}, marks}.
// A line says how to draw one of its columns: {key, look, label, format}, and whether it is in steps, a level
// that runs on through gaps, or a guide that is not worth a chart by itself. A band is {low, high, label, format}.

import { nearest } from "./hover.js";

const REACH_PIXELS = 8;

/** The styles of lines, by their key's class in page.css. */
export const LOOKS = {
  signal: { colour: "signal", width: 2.2 },
  thin: { colour: "signal", width: 1.2 },
  truth: { colour: "ink", width: 1.2, dash: [6, 4] },
  measured: { colour: "raw", width: 3 },
  trees: { colour: "trees", width: 1 },
  second: { colour: "network", width: 1.6 },
  network: { colour: "network", width: 1.2, dash: [1.5, 2] },
};

export function columnOf({ t, curve }, key, level = false) {
  let last = null;
  return level && curve[key] ? curve[key].map((value) => (last = value ?? last)) : (curve[key] ?? t.map(() => null));
}

/** What hover.js shows for a time. A point counts if it is within reach, or holds until then as a step. remarks may add rows. */
export function valuesAt(history, time, perPixel, { lines, band, timeFormat, remarks }) {
  const { t, curve } = history, reach = REACH_PIXELS * perPixel, held = t.findLastIndex((other) => other <= time);
  const hasValue = (i) => lines.some(({ key }) => Number.isFinite(curve[key]?.[i]));
  const inStep = lines.some((line) => line.steps) && hasValue(held);
  const index = inStep ? held : nearest([held, held + 1, held - 1].filter(hasValue), (i) => t[i] - time, hasValue(held) && hasValue(held + 1) ? Infinity : reach);
  const more = remarks?.(history, t[index] ?? time, reach) ?? [];
  if (index === null) return { title: timeFormat(time), rows: [["", "no value"], ...more], x: time };
  const rows = lines.filter(({ key }) => Number.isFinite(curve[key]?.[index])).map(({ key, look, label, format }) => [look, label, format(curve[key][index])]);
  if (band && Number.isFinite(curve[band.low]?.[index])) {
    rows.splice(1, 0, ["band", band.label, `${band.format(curve[band.low][index])} to ${band.format(curve[band.high][index])}`]);
  }
  return { title: timeFormat(t[index]), rows: [...rows, ...more], x: inStep ? time : t[index] };
}
