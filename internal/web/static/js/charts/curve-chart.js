// A chart of some columns of a curve, with its legend and the values under the pointer.

import { colour } from "../theme.js";
import { legend } from "../widgets.js";
import { chart, unseen } from "./chart.js";
import { columnOf, LOOKS, valuesAt } from "./curve.js";
import { stepPath } from "./paths.js";
import { PlotArea } from "./plot-area.js";

/**
 * The first line is drawn on top. range takes the columns and gives the y axis its ends, and under and over paint
 * beneath and above the lines. keys are what the legend has beside the lines. See curve.js for the rest.
 */
export function curveChart(label, style) {
  const { x, y, lines, band, range, under, over, keys = {} } = style;
  const drawn = lines.toReversed(), bandKeys = band ? [band.high, band.low] : [];
  const plot = chart(label, {
    x, y, series: [...bandKeys.map(unseen), ...drawn.map(seriesOf)], bands: band && [{ series: [1, 2], fill: colour("band") }],
  });
  const key = legend({ ...Object.fromEntries(lines.map((line) => [line.look, line.label])), ...(band && { band: band.label }), ...keys });

  const draw = (version, history) => plot.draw(version, () => {
    const columns = [...bandKeys.map((name) => columnOf(history, name)), ...drawn.map((line) => columnOf(history, line.key, line.level))];
    lines.forEach((line, i) => (key.children[i].hidden = !history.curve[line.key]));
    return {
      data: [history.t, ...columns], x: [history.from, history.to], y: range(...columns),
      under: (area) => under?.(area, history), over: (area) => over?.(area, history),
      values: (at) => valuesAt(history, at.x, at.perPixel.x, style),
    };
  });
  return { root: plot.root, legend: key, draw, close: plot.close, shows: (history) => lines.some((line) => !line.guide && history.curve[line.key]) };
}

function seriesOf({ look, steps }) {
  const { colour: name, width, dash } = LOOKS[look];
  const paths = (plot, i) => {
    const { x, y } = new PlotArea(plot);
    return { stroke: stepPath(plot.data[0], plot.data[i], x, y, devicePixelRatio) };
  };
  return { stroke: colour(name), width, dash: dash?.map((length) => length * devicePixelRatio), points: { show: false }, ...(steps && { paths }) };
}
