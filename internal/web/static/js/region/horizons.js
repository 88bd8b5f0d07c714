// The chances of other magnitudes within other horizons.

import { el } from "../dom.js";
import { percent } from "../format.js";

const KEY = /^p_m(\d)_(\d+)d$/;

/** A forecast has keys for M5 and M6. The row of any other magnitude of the model's comes with the chart. */
function rowsOf(forecast) {
  return Object.entries(forecast).flatMap(([key, probability]) => {
    const [, magnitude, days] = KEY.exec(key) ?? [];
    return magnitude ? [{ magnitude: Number(magnitude), horizon_days: Number(days), probability }] : [];
  });
}

export function horizonsTable() {
  const root = el("table");
  let shown;
  const set = (chart, forecast) => {
    const entries = [...rowsOf(forecast), ...(chart?.horizons ?? [])], text = JSON.stringify(entries);
    if (text === shown) return;
    shown = text;
    const [magnitudes, horizons] = ["magnitude", "horizon_days"].map((key) => [...new Set(entries.map((entry) => entry[key]))].sort((a, b) => a - b));
    const cell = (m, days) => el("td", percent(entries.find((entry) => entry.magnitude === m && entry.horizon_days === days)?.probability));
    root.replaceChildren(
      el("tr", el("th", "Days"), ...horizons.map((days) => el("th", { scope: "col" }, String(days)))),
      ...magnitudes.map((m) => el("tr", el("th", { scope: "row" }, `M${m}+`), ...horizons.map((days) => cell(m, days)))));
  };
  return { root, set };
}
