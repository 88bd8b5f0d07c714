// The newest window, raw and denoised, as an oscilloscope's peak detector shows it.

import { numberAxis, tickLabels } from "../charts/axes.js";
import { chart } from "../charts/chart.js";
import { nearest } from "../charts/hover.js";
import { clamp, fromZero, median } from "../charts/range.js";
import { Choice } from "../choice.js";
import { el, setText } from "../dom.js";
import { digits, duration } from "../format.js";
import { colour } from "../theme.js";
import { panel } from "../widgets.js";

// Waveforms come a few times a second, or with each window if those are rarer.
const FRESH_S = 3;

export function waveformPanel(store, stream) {
  const plot = chart("The raw and the denoised waveform", { x: { values: tickLabels((ms) => `${ms} ms`) }, y: numberAxis });
  const title = el("span"), span = new Choice("share", "Time span", [[1, "whole"], [0.25, "loudest 25%"], [0.1, "loudest 10%"]]);
  const root = panel("waveform", { title, keys: { raw: "raw", signal: "denoised" }, menus: [span.menu()] }, plot.root);
  const update = ({ waveform, refusal }) => {
    const share = span.sync();
    if (!waveform) return setText(title, refusal || "Waiting for a window");
    const age = store.now - waveform.arrived;
    const isOld = stream.stopped || stream.state === "gap" || age > Math.max(FRESH_S, 2 * waveform.window_s);
    root.classList.toggle("old", isOld);
    setText(title, isOld ? `Last whole window, ${duration(age)} ago` : "Newest window");
    plot.draw(`${waveform.number} ${share}`, () => frame(waveform, share));
  };
  return { root, update, close: plot.close };
}

/** Shows a share of the window, around its greatest swing. */
function frame({ raw: extremes, denoised, window_s }, share) {
  // The denoised signal is centred; the raw one is drawn over the same axis.
  const centre = median(extremes.filter((_, i) => i % 2 === 0).map((low, i) => (low + extremes[2 * i + 1]) / 2));
  const raw = extremes.map((value) => value - centre), [, top] = fromZero(raw.map(Math.abs));
  const milliseconds = 1000 * window_s, stretches = raw.length / 2;
  const peak = raw.indexOf(nearest(raw, (value) => top - Math.abs(value))) / raw.length;
  const start = clamp(peak - share / 2, 0, 1 - share);
  return {
    x: [start * milliseconds, (start + share) * milliseconds], y: [-top, top],
    under(area) {
      fillEnvelope(area, raw, milliseconds, "raw");
      fillEnvelope(area, denoised, milliseconds, "signal");
    },
    values({ x }) {
      const i = Math.min(Math.floor((x / milliseconds) * stretches), stretches - 1);
      const swing = (pairs) => `${digits(3)(pairs[2 * i])} to ${digits(3)(pairs[2 * i + 1])}`;
      return { title: `${digits(3)(x)} ms`, x, rows: [["raw", "raw, centred", swing(raw)], ["signal", "denoised", swing(denoised)]] };
    },
  };
}

function fillEnvelope(area, pairs, length, name) {
  const { context, unit } = area, stretches = pairs.length / 2;
  const x = (i) => area.x(((i + 0.5) / stretches) * length);
  context.beginPath();
  for (let i = 0; i < stretches; i++) context.lineTo(x(i), area.y(pairs[2 * i + 1]));
  for (let i = stretches - 1; i >= 0; i--) context.lineTo(x(i), area.y(pairs[2 * i]));
  Object.assign(context, { fillStyle: colour(name), strokeStyle: colour(name), lineWidth: unit, lineJoin: "round" });
  context.fill();
  context.stroke();
}
