// The styles of a channel's curves.

import { numberAxis, rigClock, secondsAxis } from "../charts/axes.js";
import { nearest } from "../charts/hover.js";
import { fromZero, padded } from "../charts/range.js";
import { digits, fineSeconds, inWords, rigTime } from "../format.js";

const CAUSES = { stale: "no input", outage: "daemon down" };
const causeInWords = (cause) => CAUSES[cause] ?? inWords(cause);

function remarks({ spans, marks }, time, reach) {
  const mark = nearest(marks, (t) => t - time, reach), within = spans.filter(({ from, to }) => from <= time && time <= to);
  return [...within.map(({ cause }) => ["shade", causeInWords(cause)]), ...(mark === null ? [] : [["mark", "failure", rigTime(mark)]])];
}

const timeline = { x: rigClock, timeFormat: rigTime, remarks, under: (area, history) => area.mark(history.marks) };
const inSeconds = (key, look, label, more) => ({ key, look, label, format: fineSeconds, ...more });
const truth = inSeconds("truth_s", "truth", "truth", { guide: true });

export const countdownStyle = {
  ...timeline, y: secondsAxis, range: fromZero,
  lines: [inSeconds("ttf_s", "signal", "predicted"), truth],
  band: { low: "ttf_low_s", high: "ttf_high_s", label: "80% interval", format: fineSeconds },
  keys: { mark: "failure", shade: "no prediction" },
  under(area, { spans, marks }) {
    area.shade(spans.map((span) => [span.from, span.to, causeInWords(span.cause)]));
    area.mark(marks);
  },
};

export const signalAloneStyle = {
  ...timeline, y: secondsAxis, range: fromZero, under: null,
  lines: [
    inSeconds("signal_ttf_s", "thin", "countdown"), truth,
    inSeconds("network_ttf_s", "network", "network"), inSeconds("trees_ttf_s", "trees", "trees"),
  ],
};

const inAnyUnit = (...lines) => ({
  ...timeline, y: numberAxis, range: padded, lines: lines.map(([key, look, label]) => ({ key, look, label, format: digits(4) })),
});

export const stressStyle = inAnyUnit(["stress_estimate", "thin", "from the signal"], ["stress", "measured", "measured"]);

/** For a curve of one column, named value. */
export const measurementStyle = (name) => inAnyUnit(["value", "thin", name]);
