// Small parts that the views share. Each has a root element and a way to set it.

import { el, keyedParts, setText } from "./dom.js";
import { NONE, timeOfDay } from "./format.js";

/** keys maps each key's class in page.css to its words. */
export function legend(keys) {
  return el("div.legend", ...Object.entries(keys).map(([look, words]) => el(`span.key.${look}`, words)));
}

export function panel(area, title, keys, ...body) {
  return el(`section.panel.${area}`, el("header", el("h2.label", title), legend(keys)), ...body);
}

export function setBadge(element, tone, text) {
  if (element.dataset.tone !== tone) element.dataset.tone = tone;
  setText(element, text);
}

/** Shows a stream's state in a shape and a word as well as a colour, and styles its panel to match. */
export function showState(stream, badge, frame) {
  const { state, alarming } = stream;
  const idle = state === "stale" || state === "silent";
  if (alarming) setBadge(badge, "alarm", "▲ alert");
  else if (state === "ok") setBadge(badge, "good", "● ok");
  else if (idle || state === "warming" || state === "learning") setBadge(badge, "idle", `○ ${state}`);
  else setBadge(badge, "caution", `◆ ${state.replaceAll("_", " ")}`);
  frame.classList.toggle("alarm", alarming);
  frame.classList.toggle("idle", idle);
}

export const simulatedTag = () => el("span.tag", { hidden: true }, "simulated");

export function reading(unit) {
  const digits = el("span", NONE);
  return { root: el("p.reading", digits, el("small", unit)), set: (text) => setText(digits, text) };
}

/** set takes an object of labels and values. A value of undefined leaves its row out. */
export function facts() {
  const root = el("dl.facts");
  let values = {};
  const sync = keyedParts(root, (label) => {
    const value = el("dd");
    return { root: el("div", el("dt", label), value), update: () => setText(value, String(values[label])) };
  });
  const set = (next) => {
    values = next;
    sync(Object.keys(values).filter((label) => values[label] !== undefined));
  };
  return { root, set };
}

/** set takes entries that have a time, t. */
export function log(whenEmpty, describe) {
  const root = el("ol.log", { tabIndex: 0 });
  const nothing = {};
  const sync = keyedParts(root, (entry) => ({
    root: entry === nothing ? el("li.quiet", whenEmpty) : el("li", el("time", timeOfDay(entry.t)), el("span", describe(entry))),
  }));
  return { root, set: (entries) => sync(entries.length > 0 ? entries : [nothing]) };
}
