// One channel: its countdown, the models behind it, its signal, and its gaps and rejections.

import { chart, columns, dashes, line, secondsAgo, tickLabels, unseen } from "./chart.js";
import { CountdownSeries, truthFrom } from "./countdown-series.js";
import { el, setText } from "./dom.js";
import { count, hundredths, interval, NONE, percent, seconds, tenths } from "./format.js";
import { spectrogram } from "./spectrogram.js";
import { colour } from "./theme.js";
import { waveform } from "./waveform.js";
import { facts, log, panel, reading, showState, simulatedTag } from "./widgets.js";

const HISTORY = 2000;
const BASES = { bundle: "a trained model", clock: "past cycles' lengths", learned: "what it has learned" };

export function channelView(store, stream) {
  const series = new CountdownSeries();
  stream.follow(series, HISTORY);
  const summary = summaryPanel(store, stream), countdown = countdownChart(), models = modelsChart();
  const wave = waveform(), mel = spectrogram();
  const notes = log("No gap, loss or rejection.", (note) => note.text);
  store.takeScope = (scope) => {
    wave.take(scope);
    mel.take(scope);
  };
  const root = el("div.detail.channel",
    summary.root,
    panel("main", "Time to failure", { signal: "predicted", band: "80% interval", truth: "truth", mark: "failure", shade: "no prediction" }, countdown.root),
    panel("models", "From the signal alone", { trees: "trees", network: "network", signal: "learned", truth: "truth" }, models.root),
    panel("waveform", "Newest window", { raw: "raw", signal: "denoised" }, wave.root),
    panel("mel", "Mel spectrogram", { heat: mel.levels }, mel.root),
    panel("notes", "Gaps and rejections", {}, notes.root));

  const update = () => {
    summary.update();
    root.classList.toggle("idle", summary.root.classList.contains("idle"));
    // A channel of the rig's own measurements has predictions, but no samples to show.
    root.classList.toggle("inputs", stream.status.samples === 0 && stream.status.windows > 0);
    const marks = store.marks(stream.names[0]);
    const version = `${series.version} ${marks.at(-1)?.t}`;
    const past = () => timeline(series, series.failures(marks, store.truth(stream)), store.isSimulated(stream));
    countdown.draw(version, () => countdownFrame(past()));
    models.draw(version, () => modelsFrame(past()));
    wave.update();
    mel.update();
    notes.set(stream.notes);
  };
  const close = () => {
    stream.release();
    store.takeScope = null;
    for (const part of [countdown, models, wave, mel]) part.close();
  };
  return { root, update, close };
}

function summaryPanel(store, stream) {
  const badge = el("span.badge"), tag = simulatedTag(), value = reading("s"), hint = el("p.quiet.hint"), list = facts();
  const root = el("section.panel.summary",
    el("header", el("h1.name", stream.names[1]), tag, badge), el("p.label", "Time to failure"), value.root, hint, list.root);
  const update = () => {
    const p = stream.current, { status } = stream;
    showState(stream, badge, root);
    tag.hidden = !store.isSimulated(stream);
    value.set(tenths(p.ttf_s));
    setText(hint, p.ttf_s === undefined ? stream.hint : `80% interval: ${interval(p)}. ${stream.hint}`);
    list.set({
      "Truth": tag.hidden ? undefined : seconds(Math.max(0, store.truth(stream) - p.t)),
      "Rests on": BASES[p.basis],
      "Cycles learned from": p.cycles > 0 ? count(p.cycles) : undefined,
      "The signal alone": p.cycles > 0 ? seconds(p.signal_ttf_s) : undefined,
      "Stress from the signal": p.stress_estimate?.toPrecision(4),
      "Recent error": status.recent_mae_s === undefined ? undefined : `${hundredths(status.recent_mae_s)} s`,
      "The clock's recent error": status.clock_mae_s === undefined ? undefined : `${hundredths(status.clock_mae_s)} s`,
      "This window alone": status.samples === 0 ? undefined : seconds(p.window_ttf_s),
      "Failure within 0.5 s": percent(p.p_imminent),
      "Since the last failure": seconds(p.tsf_s),
      "Mean error so far": status.live_mae_s === undefined ? NONE : `${hundredths(status.live_mae_s)} s`,
      "Failures marked": count(status.failures),
      "Windows": count(status.windows),
      "Windows skipped": count(status.skipped_windows),
      "Samples lost": count(status.lost_samples),
      "Chunks rejected": count(status.rejected),
      "Model": status.model,
      "Instance": status.instance,
    });
  };
  return { root, update };
}

/** What both charts draw, in seconds before the newest window. */
function timeline(series, failures, simulated) {
  const points = series.broken(), truth = truthFrom(failures, simulated), { end } = series;
  return {
    points, ages: points.map((p) => p.t - end), truth: points.map((p) => truth(p.t)),
    failures: failures.map((t) => t - end), x: [-series.span, 0], y: [0, series.peak],
  };
}

const timeAxes = { x: secondsAgo, y: { values: tickLabels((s) => `${s} s`) } };
const truthLine = () => line("ink", 1.2, { dash: dashes(6, 4) });

const countdownChart = () => chart("Time to failure, with its interval and the failures", {
  ...timeAxes, series: [unseen(), unseen(), truthLine(), line("signal", 2.2)], bands: [{ series: [1, 2], fill: colour("band") }],
});

function countdownFrame({ points, ages, truth, failures, x, y }) {
  const [high, low, predicted] = columns(points, "ttf_high_s", "ttf_low_s", "ttf_s");
  return {
    data: [ages, high, low, truth, predicted], x, y,
    under(canvas) {
      canvas.shade(problems(points, ages));
      canvas.mark(failures);
    },
  };
}

/** The spans in which the status was not ok, each with that status. */
function problems(points, ages) {
  const spans = [];
  points.forEach(({ status = "no samples" }, i) => {
    if (status === "ok") return;
    const until = ages[i + 1] ?? 0;
    if (i > 0 && status === points[i - 1].status) spans.at(-1)[1] = until;
    else spans.push([ages[i - 1] ?? ages[i], until, String(status).replaceAll("_", " ")]);
  });
  return spans;
}

const modelsChart = () => chart("What the trees, the network and the learned model make of the signal", {
  ...timeAxes, series: [line("trees", 1), line("network", 1.2, { dash: dashes(1.5, 2) }), line("signal", 1.2), truthLine()],
});

function modelsFrame({ points, ages, truth, x, y }) {
  const learned = points.map((p) => (p.basis === "learned" ? (p.signal_ttf_s ?? null) : null));
  return { data: [ages, ...columns(points, "trees_ttf_s", "network_ttf_s"), learned, truth], x, y };
}
