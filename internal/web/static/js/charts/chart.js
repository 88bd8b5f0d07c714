// uPlot in the dashboard's style, sized by its box.

import { el } from "../dom.js";
import { colour, rem } from "../theme.js";
import { showValuesOf } from "./hover.js";
import { PlotArea } from "./plot-area.js";
import { clamp } from "./range.js";

const { uPlot } = globalThis;

export const unseen = () => ({ width: 0, points: { show: false } });

function axis({ time, ...given }, defaults) {
  return {
    stroke: colour("quiet"), font: `${Math.round(0.8 * rem())}px ${colour("mono")}`, gap: 4,
    grid: { stroke: colour("grid"), width: 1 }, ticks: { show: false }, ...defaults, ...given,
  };
}

/**
 * x and y are uPlot axes. draw(version, frame) asks frame() for {data?, x, y, under?, over?, values} only if the
 * version or the size has changed: the columns, the two ranges, functions that paint on the plot, and one
 * that tells what is under the pointer. That takes {x, y, perPixel: {x, y}}, and answers as in hover.js.
 */
export function chart(label, { x, y, series = [unseen()], bands }) {
  const root = el("div.chart", { role: "img", ariaLabel: label });
  let plot, shown, drawn;
  const paint = (layer) => (u) => {
    if (!shown[layer]) return;
    u.ctx.save();
    // What is on top may overhang, so that a dot at the newest time is whole.
    if (layer === "under") u.ctx.clip(new Path2D(`M${u.bbox.left} ${u.bbox.top}h${u.bbox.width}v${u.bbox.height}h${-u.bbox.width}z`));
    u.ctx.setLineDash([]);
    shown[layer](new PlotArea(u));
    u.ctx.restore();
  };
  const options = () => ({
    legend: { show: false }, cursor: { show: false }, padding: [rem() / 2, 2.2 * rem(), 0, 0],
    tzDate: (epoch) => uPlot.tzDate(new Date(1000 * epoch), "Etc/UTC"),
    scales: { x: { time: x.time === true, range: () => shown.x }, y: { range: () => shown.y } },
    axes: [axis(x, { size: 1.7 * rem(), space: 5.5 * rem(), gap: rem() / 2 }), axis(y, { size: 3.6 * rem(), space: 2 * rem() })],
    series: [{}, ...series], bands,
    hooks: { drawAxes: [paint("under")], draw: [paint("over")] },
  });
  const draw = (version, frame) => {
    const size = { width: root.clientWidth, height: root.clientHeight };
    const state = `${version} ${size.width} ${size.height}`;
    if (state === drawn || size.width === 0) return;
    drawn = state;
    shown = frame();
    // uPlot draws no axes without data.
    const data = shown.data?.[0].length > 1 ? shown.data : [shown.x, ...series.map(() => [null, null])];
    plot ??= new uPlot({ ...options(), ...size }, data, root);
    plot.batch(() => {
      if (plot.width !== size.width || plot.height !== size.height) plot.setSize(size);
      plot.setData(data);
    });
  };
  showValuesOf(root, (left, top) => plot && valuesAt(plot, shown, left, top));
  return { root, draw, close: () => plot?.destroy() };
}

function valuesAt(plot, { x, y, values }, left, top) {
  const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = plot.over;
  const perPixel = { x: (x[1] - x[0]) / offsetWidth, y: (y[1] - y[0]) / offsetHeight };
  const across = clamp(left - offsetLeft, 0, offsetWidth);
  const found = values({ x: x[0] + across * perPixel.x, y: y[1] - (top - offsetTop) * perPixel.y, perPixel });
  return found && { ...found, x: found.x === undefined ? undefined : offsetLeft + (found.x - x[0]) / perPixel.x };
}
