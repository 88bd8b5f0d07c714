// One channel: its countdown, what it has learned, its signal or inputs, and its problems.

import { curveChart } from "../charts/curve-chart.js";
import { rigSpan } from "../choice.js";
import { el } from "../dom.js";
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
    history.refresh(HISTORY_MS, { span_s: span.sync() });
    root.classList.toggle("stopped", stream.stopped);
    summary.update();
    teaching.update();
    for (const part of [countdown, stress, signalAlone, inputs, estimates]) part.update(history);
    errors.update(history.answer);
    notes.set(history.answer.value?.notes ?? null);

    const hasSamples = stream.status.samples > 0 || (stream.status.windows === 0 && inputs.root.hidden);
    waveform.root.hidden = spectrogram.root.hidden = !hasSamples;
    if (!hasSamples) return;
    scope.refresh();
    waveform.update(scope);
    spectrogram.update(scope, history);
  };
  const close = () => {
    for (const part of [history, scope, countdown, stress, signalAlone, inputs, estimates, errors, waveform, spectrogram]) part.close();
  };
  return { root, update, close };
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
  return [epochOf(time), length >= 1 && !(isNewest && cause === "stale") ? `${text} (${duration(length)})` : text];
}
