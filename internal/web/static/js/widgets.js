// Small parts that the views share. Each has a root element and a way to set it.

import { el, keyedParts, setText } from "./dom.js";
import { dateAndSecond, duration, inWords, NONE } from "./format.js";

/** keys maps each key's class in page.css to its words. */
export function legend(keys) {
  return el("div.legend", ...Object.entries(keys).map(([look, words]) => el(`span.key.${look}`, words)));
}

/** keys are as for a legend, or a legend. menus are the choices that the body follows. */
export function panel(area, { title, keys = {}, menus = [] }, ...body) {
  return el(`section.panel.${area}`, el("header", el("h2.label", title), keys instanceof Element ? keys : legend(keys), ...menus), ...body);
}

export function setBadge(element, tone, text) {
  if (element.dataset.tone !== tone) element.dataset.tone = tone;
  setText(element, text);
}

const WAITING = ["stale", "silent", "past", "warming", "learning"];

/** A stream's alert and its state, each in a shape and a word as well as a colour. update also styles a frame to match. */
export function badges(store, stream) {
  const tag = simulatedTag(), alert = el("span.badge.alert"), badge = el("span.badge.state");
  const update = (frame) => {
    const { state, alarming } = stream, simulated = store.isSimulated(stream);
    tag.hidden = !simulated;
    setBadge(alert, "alarm", alarming ? "▲ alert" : "");
    if (state === "ok") setBadge(badge, "good", alarming ? "" : "● ok");
    else if (WAITING.includes(state)) setBadge(badge, "idle", `○ ${state}`);
    else setBadge(badge, "caution", `◆ ${inWords(state)}`);
    frame.classList.toggle("alarm", alarming);
    frame.classList.toggle("idle", stream.stopped || (state === "past" && !simulated));
  };
  return { root: el("span.badges", tag, alert, badge), update };
}

export const simulatedTag = () => el("span.tag", { hidden: true }, "simulated");

// A rig's alert may last a fraction of a second, which nobody across a room would see.
const RECENT_ALERT_S = 10;

/** Keeps an alert in view after it has cleared, with its age. */
export function showLastAlert(element, store, alert, words = "Last alert") {
  const age = store?.now - alert?.issued;
  setText(element, alert ? `${words} ${duration(age)} ago` : "");
  element.classList.toggle("recent", age < RECENT_ALERT_S);
}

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

/** set takes the daemon's entries, or null until they have come. describe gives an entry's time in seconds, and its words. */
export function log(whenEmpty, describe) {
  const root = el("ol.log", { tabIndex: 0 });
  const sync = keyedParts(root, (line) => {
    const [time, words] = JSON.parse(line);
    return { root: time ? el("li", el("time", time), el("span", words)) : el("li.quiet", words) };
  });
  let shown;
  const set = (entries) => {
    if (entries === shown) return;
    shown = entries;
    const lines = entries?.map(describe).map(([t, words]) => [dateAndSecond(t), words]) ?? [];
    sync([...new Set((entries?.length === 0 ? [["", whenEmpty]] : lines).map((line) => JSON.stringify(line)))]);
  };
  return { root, set };
}
