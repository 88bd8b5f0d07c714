// One channel: its countdown, what it has learned, its signal or inputs, and its problems.

import { curveChart } from "../charts/curve-chart.js";
import { rigSpan } from "../choice.js";
import { Stream } from "../daemon/stream.js";
import { el } from "../dom.js";
import { unknownStream } from "../empty.js";
import { duration, epochOf } from "../format.js";
import { log, panel } from "../widgets.js";
import { countdownStyle, signalAloneStyle, stressStyle } from "./charts.js";
import { errorsPanel } from "./errors.js";
import { ChannelHistory } from "./history.js";
import { teachingPanel } from "./learning.js";
import { measurementsPanel } from "./measurements.js";
import { Scope } from "./scope.js";
import { spectrogramPanel } from "./spectrogram.js";
import { summaryPanel } from "./summary.js";
import { waveformPanel } from "./waveform.js";

const HISTORY_MS = 1000;
// The history of a channel that no daemon serves is read from the disk for each request.
const SILENT_HISTORY_MS = 5000;

export function channelView(store, stream) {
  const history = new ChannelHistory(store, stream), scope = new Scope(stream), span = rigSpan();
  const summary = summaryPanel(store, stream), teaching = teachingPanel(store.prefix, stream);
  const notes = log("No gap, loss, rejection or outage.", (note, i) => describeNote(note, i === 0));
  const countdown = curvePanel("main", "Time to failure", countdownStyle, span, { always: true });
  const stress = curvePanel("stress", "Shear stress", stressStyle, span);
  const signalAlone = curvePanel("models", "From the signal alone", signalAloneStyle, span);
  const estimates = measurementsPanel("estimates", "Other targets", span), inputs = measurementsPanel("inputs", "Inputs", span);
  const errors = errorsPanel(), waveform = waveformPanel(store, stream), spectrogram = spectrogramPanel();
  const row = (...parts) => el("div.row", ...parts.map((part) => part.root));
  const root = el("div.detail.channel",
    el("div.side", summary.root, panel("notes", { title: "Problems" }, notes.root)),
    el("div.charts", teaching.root, countdown.root, row(stress, errors, signalAlone), row(waveform, spectrogram, inputs, estimates)));

  const update = () => {
    stream.recall();
    history.refresh(stream.state === "silent" ? SILENT_HISTORY_MS : HISTORY_MS, { span_s: span.sync() });
    root.classList.toggle("stopped", stream.stopped);
    summary.update();
    teaching.update();
    for (const part of [countdown, stress, signalAlone, inputs, estimates]) part.update(history);
    errors.update(history.answer);
    notes.set(history.answer.value?.notes ?? null);

    const hasSamples = stream.status.samples > 0 || (stream.status.windows === 0 && inputs.root.hidden);
    if (hasSamples) scope.refresh();
    // A channel that stopped before any page showed it has no pictures.
    waveform.root.hidden = spectrogram.root.hidden = !hasSamples || (stream.stopped && scope.columns.length === 0);
    waveform.update(scope);
    spectrogram.update(scope, history);
  };
  const close = () => {
    for (const part of [history, scope, countdown, stress, signalAlone, inputs, estimates, errors, waveform, spectrogram]) part.close();
  };
  return { root, update, close, history };
}

/** A channel that has not been heard of since a restart, or for long, may still have a history. */
export function absentChannelView(store, path) {
  const channel = channelView(store, new Stream(path, -Infinity)), unknown = unknownStream(store, path);
  const update = () => {
    channel.update();
    unknown.update();
    unknown.root.hidden = channel.history.value !== null;
    channel.root.hidden = !unknown.root.hidden;
  };
  return { root: el("div.either", channel.root, unknown.root), update, close: channel.close };
}

/** A panel that is there only while the history has something for it, or always. */
function curvePanel(area, title, style, span, { always = false } = {}) {
  const plot = curveChart(title, style), root = panel(area, { title, keys: plot.legend, menus: [span.menu()] }, plot.root);
  const update = ({ version, value }) => {
    root.hidden = !always && !(value && plot.shows(value));
    if (value) plot.draw(version, value);
  };
  return { root, update, close: plot.close };
}

// A silence has no length until it has ended.
function describeNote({ time, until, text, cause }, isNewest) {
  const length = epochOf(until) - epochOf(time);
  return [epochOf(time), length >= 1 && !(isNewest && cause === "stale") ? `${text} (over ${duration(length)})` : text];
}
