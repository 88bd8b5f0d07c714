// The countdown's error in each cycle, beside the clock's.

import { secondsAxis, tickLabels } from "../charts/axes.js";
import { chart } from "../charts/chart.js";
import { nearest } from "../charts/hover.js";
import { fromZero } from "../charts/range.js";
import { Choice } from "../choice.js";
import { fineSeconds, rigTime } from "../format.js";
import { rem } from "../theme.js";
import { panel } from "../widgets.js";
import { BASES } from "./learning.js";

const BAR_WIDTH = 0.36;
const LEAST_CYCLES = 6;

export function errorsPanel() {
  const span = new Choice("cycles", "Cycles shown", [[20, "20 cycles"], [50, "50 cycles"], [200, "200 cycles"]]);
  const plot = chart("The mean error of the countdown and of the clock, in each cycle", {
    x: { incrs: [1, 2, 5, 10, 20, 50, 100], space: 2.6 * rem(), values: tickLabels(String), grid: { show: false } }, y: secondsAxis,
  });
  const root = panel("errors", { title: "Error by cycle", keys: { column: "countdown", "column.clock": "clock" }, menus: [span.menu()] }, plot.root);
  const update = ({ version, value }) => {
    const cycles = value?.cycles.filter((cycle) => cycle.mae_s !== undefined).slice(-span.sync()) ?? [];
    root.hidden = cycles.length === 0;
    if (!root.hidden) plot.draw(`${version} ${span.value}`, () => frame(cycles));
  };
  return { root, update, close: plot.close };
}

function frame(cycles) {
  const first = cycles[0].number;
  return {
    x: [first - 0.6, Math.max(cycles.at(-1).number, first + LEAST_CYCLES - 1) + 0.6],
    y: fromZero(cycles.map((cycle) => cycle.mae_s), cycles.map((cycle) => cycle.clock_mae_s)),
    over(area) {
      for (const { number, mae_s, clock_mae_s } of cycles) {
        area.bar(number - BAR_WIDTH, number, mae_s, "signal");
        area.bar(number, number + BAR_WIDTH, clock_mae_s ?? 0, "trees");
      }
    },
    values({ x }) {
      const cycle = nearest(cycles, ({ number }) => number - x);
      return {
        title: `Cycle ${cycle.number}, to ${rigTime(cycle.to)}`, x: cycle.number,
        rows: [
          ["column", "countdown's error", fineSeconds(cycle.mae_s)], ["column.clock", "clock's error", fineSeconds(cycle.clock_mae_s)],
          ["", "length", fineSeconds(cycle.to - cycle.from)], ["", "rested on", BASES[cycle.basis]],
        ],
      };
    },
  };
}
