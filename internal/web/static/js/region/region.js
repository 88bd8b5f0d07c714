// One region: its forecast, where the events are expected, and what lies behind both.

import { curveChart } from "../charts/curve-chart.js";
import { regionSpan } from "../choice.js";
import { el, setText } from "../dom.js";
import { count, date, DAY, plural, question } from "../format.js";
import { panel } from "../widgets.js";
import { bValueStyle, magnitudeChart, probabilityStyle } from "./charts.js";
import { driversList } from "./drivers.js";
import { regionHistory, regionMap } from "./history.js";
import { horizonsTable } from "./horizons.js";
import { mapPanel } from "./map-panel.js";
import { summaryPanel } from "./summary.js";

// A map with this many more columns than rows goes above the charts, and not beside them.
const WIDE_MAP = 1.8;

export function regionView(store, stream) {
  const history = regionHistory(stream), grid = regionMap(stream), span = regionSpan();
  const summary = summaryPanel(store, stream), map = mapPanel(stream, grid, span), horizons = horizonsTable(), drivers = driversList();
  const [marked, large, followed] = [el("span"), el("span"), el("span")], [earlier, leftOut] = [el("p.quiet.earlier"), el("p.quiet")];
  const probability = curveChart("Probability over time, beside the base rate", { ...probabilityStyle, keys: { mark: marked, shade: followed } });
  const bValue = curveChart("b-value over time", bValueStyle), magnitudes = magnitudeChart();
  const root = el("div.detail.region",
    el("p.caveat", el("strong", "These forecasts are for research. They are not a public warning.")),
    el("div.side", summary.root, panel("horizons", { title: "Other horizons" }, horizons.root, drivers.root)),
    map.root,
    el("div.charts",
      panel("main", { title: "Probability", keys: probability.legend, menus: [span.menu()] }, probability.root, earlier),
      panel("magnitudes", { title: "Magnitude", keys: { small: "smaller", large }, menus: [span.menu()] }, magnitudes.root, leftOut),
      panel("bvalue", { title: "b-value", keys: bValue.legend, menus: [span.menu()] }, bValue.root)));

  const update = () => {
    stream.recall();
    history.follow({ span_s: span.sync() * DAY });
    summary.update();
    root.classList.toggle("old", summary.root.classList.contains("idle"));
    root.classList.toggle("wide", grid.value?.columns > WIDE_MAP * grid.value?.rows);
    map.update(history);
    horizons.set(history.value, stream.current);
    drivers.set(stream.current);

    const past = history.value, next = store.truth(stream)?.next;
    if (!past) return;
    for (const words of [marked, large]) setText(words, `M${past.magnitude}+`);
    setText(followed, `one came within ${plural(past.horizon_days, "day")}`);
    setText(earlier, describeEarlier(past));
    setText(leftOut, past.events.length < past.events_in_span ? `The largest and newest ${count(past.events.length)} of ${count(past.events_in_span)} events.` : "");
    probability.draw(`${history.version} ${next}`, { ...past, marks: next > past.to ? [...past.marks, next] : past.marks });
    for (const part of [magnitudes, bValue]) part.draw(history.version, past);
  };
  const close = () => {
    for (const part of [history, grid, probability, magnitudes, bValue]) part.close();
  };
  return { root, update, close };
}

function describeEarlier({ earlier, from }) {
  const last = earlier.at(-1);
  return last?.to >= from ? `Not drawn: the forecasts of the model ${last.model} for ${question(last)}, up to ${date(last.to)}.` : "";
}
