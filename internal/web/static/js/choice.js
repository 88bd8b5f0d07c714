// A menu whose choice is kept in the address. Menus of one name therefore move together.

import { el } from "./dom.js";
import { DAY } from "./format.js";
import { choose, chosen } from "./route.js";

/** options are pairs of a number and its words. The first is the default. */
export class Choice {
  #menus = [];

  constructor(name, label, options) {
    Object.assign(this, { name, label, options });
  }

  get value() {
    return (this.options.find(([value]) => String(value) === chosen(this.name)) ?? this.options[0])[0];
  }

  menu() {
    const menu = el("select", { name: this.name, ariaLabel: this.label, title: this.label });
    menu.onchange = () => choose(this.name, menu.value === String(this.options[0][0]) ? "" : menu.value);
    this.#menus.push(menu);
    return menu;
  }

  /** Shows the choice in the menus, and returns it. */
  sync() {
    const { value } = this, inOrder = this.options.toSorted(([a], [b]) => a - b), shown = JSON.stringify([value, inOrder]);
    for (const menu of this.#menus.filter((other) => other.dataset.shown !== shown)) {
      menu.dataset.shown = shown;
      menu.replaceChildren(...inOrder.map(([number, words]) => el("option", { value: number, selected: number === value }, words)));
    }
    return value;
  }
}

// Longer than any history.
const ALL_DAYS = 100_000;

/** The daemon's chart. One of all the history is made to start where that does, or at the time of its first event. */
export function startingWithHistory(chart, firstEvent = Infinity) {
  const isAll = chart.to - chart.from > (ALL_DAYS / 2) * DAY;
  return isAll ? { ...chart, from: Math.min(chart.first, firstEvent, chart.to - 1) } : chart;
}

/** In seconds. Zero leaves it to the daemon. */
export const rigSpan = () => new Choice("seconds", "Time span", [
  [0, "3 cycles"], [10, "10 s"], [60, "1 min"], [300, "5 min"], [1800, "30 min"], [10_800, "3 h"], [ALL_DAYS * DAY, "all"],
]);

/** In days. */
export const regionSpan = () => new Choice("days", "Time span", [
  [365, "1 year"], [1, "1 day"], [7, "1 week"], [30, "30 days"], [90, "90 days"], [1826, "5 years"], [7305, "20 years"], [ALL_DAYS, "all"],
]);
