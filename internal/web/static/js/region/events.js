// How an earthquake is shown, on a chart and on the map.

import { clamp } from "../charts/range.js";
import { dateAndTime } from "../format.js";

// As the daemon allows for magnitudes that were stored in binary.
const TOLERANCE = 1e-6;

const isTarget = (event, magnitude) => event.mag >= magnitude - TOLERANCE;

// With more target events than this, all are drawn smaller.
const CROWD = 60;

/** The events in the order to draw them, each with whether it is large, and a radius in pixels that grows with its magnitude. */
export function symbolsOf(events, magnitude) {
  const scale = clamp(Math.sqrt(CROWD / events.filter((event) => isTarget(event, magnitude)).length), 0.4, 1);
  const radiusOf = ({ mag }) => clamp(3.2 * scale * 1.5 ** (mag - magnitude), 1, 12);
  return events.map((event) => ({ ...event, large: isTarget(event, magnitude), radius: radiusOf(event) })).sort((a, b) => a.mag - b.mag);
}

export const hasPlace = (event) => event.latitude !== undefined && event.longitude !== undefined;

export function latitudeText(degrees) {
  return `${Number(Math.abs(degrees).toFixed(2))}°${degrees < 0 ? "S" : degrees > 0 ? "N" : ""}`;
}

export function longitudeText(degrees) {
  const turned = degrees - 360 * Math.round(degrees / 360), size = Number(Math.abs(turned).toFixed(2));
  return `${size}°${size % 180 === 0 ? "" : turned < 0 ? "W" : "E"}`;
}

export const placeText = ({ latitude, longitude }) => `${latitudeText(latitude)} ${longitudeText(longitude)}`;

/** What hover.js shows of a symbol. */
export function describeEvent(event) {
  const look = event.large ? "large" : "small";
  return { title: dateAndTime(event.t), rows: [[look, `M${event.mag}`, hasPlace(event) ? placeText(event) : ""], ["", "id", event.id]] };
}
