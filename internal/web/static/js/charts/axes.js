// The axes that charts share, as uPlot takes them.

import { date, DAY, isOwnClock, timeOfDay } from "../format.js";
import { rem } from "../theme.js";

export const tickLabels = (format) => (_, ticks) => ticks.map((tick) => format(Number(tick.toPrecision(8))).replace("-", "−"));

export const secondsAxis = { values: tickLabels((s) => `${s} s`) };

/** Numbers of any size, on an axis as wide as its longest label. */
export const numberAxis = {
  space: () => 1.3 * rem(),
  values: tickLabels((value) => (value !== 0 && Math.abs(Math.log10(Math.abs(value))) >= 6 ? value.toExponential() : String(value))),
  size: (_, labels) => rem() * Math.max(3.6, 0.8 + 0.5 * Math.max(0, ...(labels ?? []).map((label) => label.length))),
};

const CLOCK_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200]
  .concat([1, 2, 5, 10, 30, 100, 365, 1000, 3650].map((days) => days * DAY));

/** A rig's clock: the time of day, or its own count of seconds. */
export const rigClock = {
  incrs: CLOCK_STEPS,
  values: (_, ticks, _axis, _space, step) => ticks.map((t) => {
    if (isOwnClock(t)) return `${Number(t.toFixed(2))} s`;
    if (step >= DAY) return date(t);
    return timeOfDay(t) + (step < 1 ? (t % 1).toFixed(step < 0.1 ? 2 : 1).slice(1) : "");
  }),
};

// Rows are: the least step in seconds, the label, and the labels when the year, month or day changes.
export const calendar = {
  time: true,
  values: [
    [365 * DAY, "{YYYY}", null, null, null, null, null, null, 1],
    [28 * DAY, "{MMM}", "{MMM} {YYYY}", null, null, null, null, null, 0],
    [DAY, "{D} {MMM}", "{D} {MMM} {YYYY}", null, null, null, null, null, 0],
    [1, "{HH}:{mm}", "{D} {MMM} {YYYY}", null, "{D} {MMM}", null, null, null, 0],
  ],
};
