// The values under the pointer, or under the last tap. The page has one box for them.

import { el } from "../dom.js";

const OFFSET = 14;

const readers = new WeakMap();
const box = el("div.values", { hidden: true, role: "tooltip" }), hairline = el("div.hairline", { hidden: true });
let pointer = null, shownText;

/**
 * read(x, y) takes pixels from the element's corner. It returns null, or {title, rows, x?}: each row is
 * [a key's class in page.css, a label, a value], and x is where to draw a line.
 */
export function showValuesOf(element, read) {
  element.classList.add("readable");
  readers.set(element, read);
}

/** Reads again, as a chart moves under a pointer that rests. */
export function refreshValues() {
  const element = pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(".readable");
  const area = element?.getBoundingClientRect();
  const values = area && readers.get(element)(pointer.x - area.left, pointer.y - area.top);
  box.hidden = !values;
  hairline.hidden = values?.x === undefined;
  if (!values) return;
  fill(values);
  const beside = (at, size, room) => Math.max(0, at + OFFSET + size > room ? at - OFFSET - size : at + OFFSET);
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.translate = `${beside(pointer.x, box.offsetWidth, clientWidth)}px ${beside(pointer.y, box.offsetHeight, clientHeight)}px`;
  Object.assign(hairline.style, { translate: `${area.left + (values.x ?? 0)}px ${area.top}px`, height: `${area.height}px` });
}

function fill({ title, rows }) {
  const text = JSON.stringify([title, rows]);
  if (text === shownText) return;
  shownText = text;
  box.replaceChildren(el("p", title), ...rows.map(([look, label, value = ""]) => el("div", el(look ? `span.key.${look}` : "span", label), el("span", value))));
}

export function startHover() {
  const move = (to) => {
    pointer = to;
    refreshValues();
  };
  document.body.append(hairline, box);
  for (const type of ["pointermove", "pointerdown"]) addEventListener(type, (event) => move({ x: event.clientX, y: event.clientY }));
  for (const type of ["scroll", "hashchange"]) addEventListener(type, () => move(null));
  // A finger leaves when it is lifted, which is when its values can be read.
  document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && move(null));
}

/** The item for which distance is least, if that is no more than within. */
export function nearest(items, distance, within = Infinity) {
  let found = null;
  for (const item of items) {
    const away = Math.abs(distance(item));
    if (away <= within) [found, within] = [item, away];
  }
  return found;
}
