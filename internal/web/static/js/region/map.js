// A forecast's grid over the land, with the region's outline and its events.

import { nearest } from "../charts/hover.js";
import { palette, picture } from "../charts/palette.js";
import { clamp, extent } from "../charts/range.js";
import { surface } from "../charts/surface.js";
import { digits, question } from "../format.js";
import { colour } from "../theme.js";
import { describeEvent, hasPlace, placeText, symbolsOf } from "./events.js";
import { land, loadLand } from "./land.js";
import { landPath, paintDegrees, paintScale } from "./map-ground.js";
import { Projection } from "./projection.js";

// The colours span at most this ratio between cells, and at least that.
const WIDEST_RATIO = 300;
const NARROWEST_RATIO = 10;
// With fewer pixels than this to a degree, a full line would clot the coast.
const FINE_COAST_PIXELS = 10;

/** The expected counts at the two ends of the colours. */
export function levelsOf(grid) {
  const [least, most] = extent(grid.cells.flat().filter((count) => count > 0));
  return [clamp(least, most / WIDEST_RATIO, most / NARROWEST_RATIO), most];
}

/** draw takes the daemon's map, or null, and the events with the magnitude from which they count as large. */
export function forecastMap({ labelled }) {
  const canvas = surface("map-canvas", "Map of where the events are expected"), shade = palette("heat");
  let coast = { of: null };
  const coastIn = (view) => {
    const of = JSON.stringify([view, land.length]);
    return (coast = of === coast.of ? coast : { of, path: landPath(view) }).path;
  };

  const paint = (grid, events, magnitude, context, width, height) => {
    if (!grid && events.length === 0) return null;
    const view = new Projection(grid ? areaOfGrid(grid) : areaOfEvents(events), width, height);
    context.rect(view.x(view.west), view.y(view.north), view.x(view.east) - view.x(view.west), view.y(view.south) - view.y(view.north));
    context.clip();
    Object.assign(context, { fillStyle: colour("sea") }).fill();
    Object.assign(context, { fillStyle: colour("land") }).fill(coastIn(view), "evenodd");
    if (grid) paintGrid(context, view, grid, shade);
    Object.assign(context, { strokeStyle: colour("coast"), lineWidth: view.down < FINE_COAST_PIXELS ? 0.5 : 1, lineJoin: "round" }).stroke(coastIn(view));
    if (labelled) paintDegrees(context, view);
    paintOutline(context, view, grid?.outline ?? []);
    const symbols = symbolsOf(events, magnitude);
    paintEvents(context, view, symbols, events.at(-1));
    if (labelled) paintScale(context, view);
    return (x, y) => valuesAt(view, grid, symbols, x, y);
  };
  const draw = (version, grid, events, magnitude) => {
    loadLand();
    canvas.draw(`${version} ${land.length}`, (...target) => paint(grid, events.filter(hasPlace), magnitude, ...target));
  };
  return { root: canvas.root, draw };
}

const areaOfGrid = ({ south, west, rows, columns, cell_degrees }) => (
  { south, west, north: south + rows * cell_degrees, east: west + columns * cell_degrees });

/** The shorter way round the globe, with half a degree to spare. */
function areaOfEvents(events) {
  const [south, north] = extent(events.map((e) => e.latitude));
  const ways = [extent(events.map((e) => e.longitude)), extent(events.map((e) => (e.longitude + 360) % 360))];
  const [west, east] = nearest(ways.toReversed(), ([from, to]) => Math.round(to - from));
  return { south: south - 0.5, north: north + 0.5, west: west - 0.5, east: east + 0.5 };
}

function paintGrid(context, view, grid, shade) {
  const { rows, columns, cells } = grid, { west, east, south, north } = areaOfGrid(grid), [least, most] = levelsOf(grid);
  const image = picture(columns, rows, (pixels) => cells.forEach((counts, row) => counts.forEach((count, column) => {
    if (count > 0) pixels[(rows - 1 - row) * columns + column] = shade(Math.log(count / least) / Math.log(most / least));
  })));
  context.imageSmoothingEnabled = false;
  context.drawImage(image, view.x(west), view.y(north), view.x(east) - view.x(west), view.y(south) - view.y(north));
}

function paintOutline(context, view, rings) {
  context.beginPath();
  for (const ring of rings) {
    ring.forEach(([longitude, latitude], i) => context[i ? "lineTo" : "moveTo"](view.x(longitude), view.y(latitude)));
    context.closePath();
  }
  context.setLineDash([6, 4]);
  Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 1.2 }).stroke();
  context.setLineDash([]);
}

function paintEvents(context, view, symbols, newest) {
  for (const symbol of symbols) {
    const ring = new Path2D();
    ring.arc(...view.place(symbol), symbol.radius, 0, 2 * Math.PI);
    if (symbol.large) Object.assign(context, { fillStyle: colour("alarm"), globalAlpha: 0.9 }).fill(ring);
    Object.assign(context, { strokeStyle: colour(symbol.large ? "panel" : "ink"), lineWidth: 0.8, globalAlpha: 0.7 }).stroke(ring);
  }
  context.globalAlpha = 1;
  if (!newest) return;
  const [x, y] = view.place(newest), cross = new Path2D(`M${x - 10} ${y}h20M${x} ${y - 10}v20`);
  Object.assign(context, { strokeStyle: colour("panel"), lineWidth: 3.5 }).stroke(cross);
  Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 1.5 }).stroke(cross);
}

function valuesAt(view, grid, symbols, x, y) {
  const place = { latitude: view.latitudeAt(y), longitude: view.longitudeAt(x) };
  if (place.latitude < view.south || place.latitude > view.north || place.longitude < view.west || place.longitude > view.east) return null;
  const touched = symbols.filter((event) => {
    const [across, down] = view.place(event);
    return Math.hypot(across - x, down - y) <= event.radius + 2;
  });
  const values = touched.length > 0 ? describeEvent(touched.at(-1)) : { title: placeText(place), rows: [] };
  const count = grid?.cells[Math.floor((place.latitude - grid.south) / grid.cell_degrees)]?.[Math.floor((place.longitude - grid.west) / grid.cell_degrees)];
  if (count > 0) values.rows.push(["", `${question(grid)}, in this cell`, `${digits(2)(count)} expected`]);
  return values;
}
