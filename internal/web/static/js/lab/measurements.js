// A small chart of each input that a rig sends in place of samples, and of each further target that its model estimates.

import { curveChart } from "../charts/curve-chart.js";
import { el, keyedParts } from "../dom.js";
import { panel } from "../widgets.js";
import { measurementStyle } from "./charts.js";

/** group is the key in the daemon's chart of the columns to show. */
export function measurementsPanel(group, title, span) {
  const grid = el("div.small-charts"), root = panel(group, { title, menus: [span.menu()] }, grid);
  let history;
  const sync = keyedParts(grid, (name) => {
    const plot = curveChart(`${name} over time`, measurementStyle(name));
    const update = () => plot.draw(history.answer.version, { ...history.answer.value, curve: { value: history.answer.value[group][name] } });
    return { root: el("figure", el("figcaption.name", name), plot.root), update, close: plot.close };
  });
  const update = (newest) => {
    history = newest;
    const names = Object.keys(history.answer.value?.[group] ?? {});
    root.hidden = names.length === 0;
    sync(names);
  };
  return { root, update, close: () => sync([]) };
}
