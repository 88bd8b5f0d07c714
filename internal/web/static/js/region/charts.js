// The charts of a region.

import { calendar, tickLabels } from "../charts/axes.js";
import { chart } from "../charts/chart.js";
import { nearest } from "../charts/hover.js";
import { extent, fromZero, padded } from "../charts/range.js";
import { dateAndTime, DAY, hundredths, percent } from "../format.js";
import { describeEvent, symbolsOf } from "./events.js";

const REACH_PIXELS = 16;

const timeline = { x: calendar, timeFormat: dateAndTime };
const decimal = { values: tickLabels((value) => value.toFixed(1)), incrs: [0.1, 0.2, 0.5, 1, 2, 5] };

export const probabilityStyle = {
  ...timeline, y: { values: tickLabels((p) => `${Number((100 * p).toFixed(2))}%`) },
  range: (...columns) => [0, Math.min(1, fromZero([0.01, 1.05 * extent(...columns)[1]])[1])],
  lines: [
    { key: "probability", look: "signal", label: "forecast", format: percent, steps: true },
    { key: "base_rate", look: "truth", label: "base rate", format: percent, level: true },
  ],
  remarks({ marks, magnitude, horizon_days }, time) {
    const next = marks.find((t) => t > time && t - time <= horizon_days * DAY);
    return next === undefined ? [] : [["shade", `M${magnitude}+ followed`, dateAndTime(next)]];
  },
  under(area, { marks, horizon_days }) {
    area.shade(marks.map((t) => [t - horizon_days * DAY, t]));
    area.mark(marks);
  },
  // The newest forecast may stand alone at the edge, where its step has no width.
  over(area, { t, from, curve: { probability = [] } }) {
    if (t.at(-1) >= from && Number.isFinite(probability.at(-1))) area.dot(t.at(-1), probability.at(-1), 3, "signal", true);
  },
};

export const bValueStyle = {
  ...timeline, y: decimal, range: (...columns) => padded([0.9, 1.1], ...columns),
  lines: [
    { key: "b_value", look: "signal", label: "maximum likelihood", format: hundredths, steps: true },
    { key: "b_positive", look: "second", label: "b-positive", format: hundredths, steps: true },
  ],
};

export function magnitudeChart() {
  const { root, draw, close } = chart("Magnitude against time", { x: calendar, y: decimal });
  return { root, close, draw: (version, history) => draw(version, () => magnitudeFrame(history)) };
}

function magnitudeFrame({ from, to, events, magnitude }) {
  const [smallest, largest] = extent(events.map((event) => event.mag), [magnitude]);
  const symbols = symbolsOf(events, magnitude);
  return {
    x: [from, to], y: [smallest - 0.2, largest + 0.3 + (largest - smallest) / 10],
    over(area) {
      for (const { t, mag, radius, large } of symbols) area.dot(t, mag, radius, large ? "alarm" : "signal", large);
    },
    values({ x, y, perPixel }) {
      const event = nearest(symbols, (e) => Math.hypot((e.t - x) / perPixel.x, (e.mag - y) / perPixel.y), REACH_PIXELS);
      return event && { ...describeEvent(event), x: event.t };
    },
  };
}
