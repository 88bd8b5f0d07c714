// The land, as scripts/coastlines makes it from Natural Earth's outlines.

import { address } from "../daemon/ask.js";

const STEPS_PER_DEGREE = 100;

/** Each ring has points, as [longitude, latitude], and its bounds. Empty until loaded. */
export const land = [];
let loading = false;

/** Starts loading, unless that is done or under way. */
export async function loadLand() {
  if (loading) return;
  loading = true;
  try {
    const { body } = await fetch(address("vendor/land.json.gz"));
    land.push(...(await new Response(body.pipeThrough(new DecompressionStream("gzip"))).json()).map(ringOf));
  } catch {
    loading = false; // the next map that is drawn tries again
  }
}

function ringOf(steps) {
  const ring = { points: [], west: Infinity, east: -Infinity, south: Infinity, north: -Infinity };
  for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) {
    x += steps[i] / STEPS_PER_DEGREE;
    y += steps[i + 1] / STEPS_PER_DEGREE;
    ring.points.push([x, y]);
    [ring.west, ring.east] = [Math.min(ring.west, x), Math.max(ring.east, x)];
    [ring.south, ring.north] = [Math.min(ring.south, y), Math.max(ring.north, y)];
  }
  return ring;
}
