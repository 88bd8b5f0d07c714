// A channel's past, as the daemon holds it.

import { startingWithHistory } from "../choice.js";
import { Answer } from "../daemon/ask.js";

// Live predictions carry the curve on between two answers, unless they jump ahead by this share of the span.
const LONGEST_STEP = 0.1;

export class ChannelHistory {
  /** The daemon's chart, carried on to the newest prediction; null until there is one. */
  value = null;
  /** Changes whenever the value does. */
  version = "";
  #store;
  #stream;
  #answer;
  #since = [];

  constructor(store, stream) {
    [this.#store, this.#stream, this.#answer] = [store, stream, new Answer("chart", stream.key, startingWithHistory)];
  }

  /** The daemon's own answer, which changes less often. */
  get answer() {
    return this.#answer;
  }

  refresh(everyMs, request) {
    this.#answer.refresh(everyMs, request);
    const chart = this.#answer.value, { latest } = this.#stream;
    if (!chart) return void (this.value = null);
    const isNext = (p, end) => p.t > end && p.t - end < LONGEST_STEP * (chart.to - chart.from);
    this.#since = [...this.#since, latest].reduce((kept, p) => (isNext(p, kept.at(-1)?.t ?? chart.to) ? [...kept, p] : kept), []);
    const version = `${this.#answer.version} ${this.#since.length}`;
    if (version === this.version) return;
    this.version = version;
    this.value = withTruth(carriedOn(chart, this.#since), this.#store.truth(this.#stream));
  }

  close() {
    this.#answer.close();
  }
}

function carriedOn(chart, predictions) {
  const curve = Object.fromEntries(Object.entries(chart.curve).map(([key, column]) => [key, [...column, ...predictions.map((p) => p[key] ?? null)]]));
  const spans = chart.spans.map((span) => ({ ...span }));
  let { to } = chart;
  for (const { t, status } of predictions) {
    if (spans.at(-1)?.cause === status && spans.at(-1).to >= to) spans.at(-1).to = t;
    else if (status !== "ok") spans.push({ from: to, to: t, cause: status });
    to = t;
  }
  return { ...chart, from: chart.from + to - chart.to, to, t: [...chart.t, ...predictions.map((p) => p.t)], curve, spans };
}

/** Only a simulator knows the truth of a cycle whose failure has not been marked yet. */
function withTruth(chart, truth) {
  if (!truth) return chart;
  const marked = chart.marks.at(-1) ?? -Infinity, { last, next } = truth;
  // A failure that is found in the stress is dated a little off the simulator's.
  const lastIsMarked = Math.abs(last - marked) < (next - last) / 4;
  const simulated = (t) => (t <= marked || t > next ? null : !(t <= last) || lastIsMarked ? next - t : last - t);
  const column = chart.t.map((t, i) => chart.curve.truth_s?.[i] ?? (Number.isFinite(chart.curve.ttf_s?.[i]) ? simulated(t) : null));
  return { ...chart, curve: { ...chart.curve, truth_s: column } };
}
