// A curve with no axes, light enough to draw by the hundred.

import { colour } from "../theme.js";
import { columnOf, LOOKS, valuesAt } from "./curve.js";
import { bandPath, linePath, stepPath } from "./paths.js";
import { surface } from "./surface.js";

const MARGIN = 3;

/** style is as a curve chart's. */
export function sparkline(label, style) {
  const { root, draw } = surface("spark", label);
  return { root, draw: (version, history) => draw(version, (...canvas) => paint(history, style, ...canvas)) };
}

function paint(history, style, context, width, height) {
  const { t, from, to, spans = [] } = history, { lines, band, range } = style;
  const [lows, highs] = band ? [columnOf(history, band.low), columnOf(history, band.high)] : [[], []];
  const [, top] = range(highs, ...lines.map((line) => columnOf(history, line.key)));
  const perPixel = (to - from) / (width - MARGIN);
  const x = (time) => (time - from) / perPixel, y = (value) => height - 1 - (value / top) * (height - MARGIN);

  context.fillStyle = colour("line");
  context.fillRect(0, height - 1, width, 1);
  context.fillStyle = colour("shade");
  for (const span of spans) context.fillRect(x(span.from), 0, Math.max(1, x(span.to) - x(span.from)), height);
  context.fillStyle = colour("band");
  context.fill(bandPath(t, lows, highs, x, y));
  for (const line of lines.toReversed()) {
    const { colour: name, width: thickness, dash = [] } = LOOKS[line.look], values = columnOf(history, line.key, line.level);
    Object.assign(context, { strokeStyle: colour(name), lineWidth: 0.7 * thickness, lineJoin: "round" });
    context.setLineDash(dash.map((length) => 0.7 * length));
    context.stroke((line.steps ? stepPath : linePath)(t, values, x, y));
  }
  return (left) => valuesAt(history, from + left * perPixel, perPixel, style);
}
