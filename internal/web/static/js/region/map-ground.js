// What a map has beside its data: land, a grid of degrees and a scale. Each function paints on a context through a Projection.

import { clamp, roundUp } from "../charts/range.js";
import { count } from "../format.js";
import { colour, rem } from "../theme.js";
import { latitudeText, longitudeText } from "./events.js";
import { land } from "./land.js";

const DEGREE_STEPS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 45, 90];

/** The land in view. Points that fall on one pixel are one point. */
export function landPath(view) {
  const path = new Path2D();
  for (const turn of [-720, -360, 0, 360, 720]) {
    for (const { points, west, east, south, north } of land) {
      if (west + turn > view.east || east + turn < view.west || south > view.north || north < view.south) continue;
      const ring = new Path2D();
      let lastX, lastY;
      for (const [longitude, latitude] of points) {
        // What lies outside is drawn just outside, which keeps the path short.
        const x = clamp(view.x(longitude + turn), -2, view.width + 2), y = clamp(view.y(latitude), -2, view.height + 2);
        if (Math.abs(x - lastX) + Math.abs(y - lastY) < 0.7) continue;
        ring.lineTo((lastX = x), (lastY = y));
      }
      ring.closePath();
      path.addPath(ring);
    }
  }
  return path;
}

function ticks(from, to, pixelsPerDegree, leastPixels) {
  const step = DEGREE_STEPS.find((degrees) => degrees * pixelsPerDegree >= leastPixels) ?? 90, first = Math.ceil(from / step);
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, i) => (first + i) * step);
}

/** Words that can be read on any ground. */
function write(context, text, x, y, textAlign) {
  Object.assign(context, { font: `${0.75 * rem()}px ${colour("mono")}`, textAlign, fillStyle: colour("quiet"), strokeStyle: colour("sea"), lineWidth: 3, lineJoin: "round" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

export function paintDegrees(context, view) {
  const left = view.x(view.west), right = view.x(view.east), top = view.y(view.north), bottom = view.y(view.south), size = rem();
  const latitudes = ticks(view.south, view.north, view.down, 4 * size), longitudes = ticks(view.west, view.east, view.across, 5 * size);
  context.fillStyle = colour("degrees");
  for (const latitude of latitudes) context.fillRect(left, view.y(latitude), right - left, 1);
  for (const longitude of longitudes) context.fillRect(view.x(longitude), top, 1, bottom - top);
  for (const latitude of latitudes) {
    if (view.y(latitude) > top + 2 * size && view.y(latitude) < bottom - 2 * size) write(context, latitudeText(latitude), left + 4, view.y(latitude) - 3, "left");
  }
  for (const longitude of longitudes) {
    if (view.x(longitude) < right - 3.5 * size) write(context, longitudeText(longitude), view.x(longitude) + 4, top + size, "left");
  }
}

/** The scale is true along a meridian, and along the middle parallel. */
export function paintScale(context, view) {
  const kilometres = roundUp((view.kilometresPerPixel * view.width) / 8), length = kilometres / view.kilometresPerPixel;
  const left = view.x(view.west) + 8, bottom = view.y(view.south) - 8;
  const where = view.north - view.south > 40 ? ` at ${latitudeText(Math.round(view.latitude))}` : "";
  write(context, `${count(kilometres)} km${where}`, left + length + 6, bottom, "left");
  Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 1.5, lineJoin: "miter" });
  context.stroke(new Path2D(`M${left} ${bottom - 6}v5h${length}v-5`));
}
