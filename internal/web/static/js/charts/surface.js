// A bare canvas that fills its box.

import { el } from "../dom.js";
import { showValuesOf } from "./hover.js";

/**
 * draw(version, paint) calls paint(context, width, height), in CSS pixels, only if the version or the
 * size has changed. paint returns the function that reads the values under the pointer.
 */
export function surface(kind, label) {
  const canvas = el("canvas"), root = el(`div.${kind}`, { role: "img", ariaLabel: label }, canvas);
  let drawn, read, width = 0, height = 0;
  // Asking a hundred boxes for their sizes would lay the page out a hundred times.
  new ResizeObserver(([{ contentRect }]) => ({ width, height } = contentRect)).observe(root);
  showValuesOf(root, (x, y) => read?.(x, y));
  const draw = (version, paint) => {
    const state = `${version} ${width} ${height} ${devicePixelRatio}`;
    if (state === drawn || width === 0) return;
    drawn = state;
    [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    read = paint(context, width, height);
  };
  return { root, draw };
}
