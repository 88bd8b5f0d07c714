// A scrolling mel spectrogram.

import { rigClock } from "../charts/axes.js";
import { chart } from "../charts/chart.js";
import { palette, picture } from "../charts/palette.js";
import { clamp, median } from "../charts/range.js";
import { Choice } from "../choice.js";
import { el, setText } from "../dom.js";
import { digits, rigTime } from "../format.js";
import { colour, rem } from "../theme.js";
import { panel } from "../widgets.js";

const BANDS = 128;
const SLOTS = 400;
// The colours span this many decibels, up from the usual floor.
const RANGE_DB = 60;
// Causes for which a stretch has no whole window.
const BLANK = ["gap", "stale", "outage", "warming"];

// The bands are librosa's, on Slaney's scale for a nominal rate of 22,050 whatever the real one.
const slaney = (hertz) => (hertz < 1000 ? hertz / (200 / 3) : 15 + (27 * Math.log(hertz / 1000)) / Math.log(6.4));
const fromSlaney = (mel) => (mel < 15 ? mel * (200 / 3) : 1000 * 6.4 ** ((mel - 15) / 27));
const heightOf = (shareOfNyquist) => slaney(11_025 * shareOfNyquist) / slaney(11_025);
const shareAt = (height) => fromSlaney(height * slaney(11_025)) / 11_025;
const TICKS = [0, 1 / 20, 1 / 4, 1];

const hertz = (value) => (value >= 1e6 ? `${digits(3)(value / 1e6)} MHz` : `${digits(3)(value / 1e3)} kHz`);

export function spectrogramPanel() {
  const span = new Choice("windows", "Time span", [[400, ""], [100, ""], [1600, ""]]), levels = el("span"), shade = palette("sound");
  let nyquist;
  const plot = chart("Mel spectrogram of the last seconds", {
    x: { ...rigClock, grid: { show: false } },
    y: { size: 4.4 * rem(), grid: { show: false }, splits: () => TICKS.map(heightOf), values: () => TICKS.map((share) => hertz(share * nyquist)) },
  });
  const root = panel("mel", { title: "Mel spectrogram", keys: { sound: levels }, menus: [span.menu()] }, plot.root);

  const update = ({ columns, version }, history) => {
    const newest = columns.at(-1), window_s = newest?.window_s ?? 0.0375;
    span.options = span.options.map(([windows]) => [windows, `${digits(3)(windows * window_s)} s`]);
    const length = span.sync() * window_s;
    if (!newest) return;
    const blanks = history.answer.value?.spans.filter(({ cause }) => BLANK.includes(cause)) ?? [];
    // It scrolls on while chunks are lost.
    const end = Math.max(newest.t, blanks.at(-1)?.to ?? 0);
    plot.draw(`${version} ${history.answer.version} ${length}`, () => {
      const slots = slotsOf(columns, end - length, end, blanks), floor = floorOf(slots);
      nyquist = newest.rate / 2;
      setText(levels, `${digits(3)(floor)} to ${digits(3)(floor + RANGE_DB)} dB`);
      return {
        x: [end - length, end], y: [0, 1],
        under(area) {
          paint(area, slots, (decibels) => shade((decibels - floor) / RANGE_DB));
          area.explainBefore(columns[0].t, "drawn only while open");
        },
        values: ({ x, y }) => valuesAt(slots[clamp(Math.floor(SLOTS * (1 + (x - end) / length)), 0, SLOTS - 1)], x, y, nyquist),
      };
    });
  };
  return { root, update, close: plot.close };
}

/**
 * Divides the span evenly, and gives each slot its columns. The daemon draws only some windows of a fast
 * replay, so a column stands for the time since the one before, unless the samples of that time are missing.
 */
function slotsOf(columns, from, to, blanks) {
  const step = (to - from) / SLOTS;
  let next = 0;
  return Array.from({ length: SLOTS }, (_, slot) => {
    const start = from + slot * step, middle = start + step / 2;
    while (columns[next]?.t <= start) next++;
    let end = next;
    while (columns[end]?.t <= start + step) end++;
    if (end > next) return columns.slice(next, end);
    const column = columns[next];
    const covered = column?.t - middle < column?.window_s || (column && next > 0 && !blanks.some((span) => span.from <= middle && middle <= span.to));
    return covered ? [column] : [];
  });
}

/** The median of the columns' quietest bands, rounded down so that the colours hold still. */
function floorOf(slots) {
  const least = slots.flat().map((column) => column.least);
  return 5 * Math.floor((median(least) ?? 0) / 5) - 5;
}

function loudest(columns, band) {
  let level = -Infinity;
  for (const { decibels } of columns) level = Math.max(level, decibels[band]);
  return level;
}

function paint({ context, box }, slots, shadeOf) {
  const image = picture(SLOTS, BANDS, (pixels) => slots.forEach((columns, slot) => {
    for (let band = 0; band < BANDS && columns.length > 0; band++) pixels[(BANDS - 1 - band) * SLOTS + slot] = shadeOf(loudest(columns, band));
  }));
  context.fillStyle = colour("grid");
  context.fillRect(box.left, box.top, box.width, box.height);
  context.imageSmoothingEnabled = false;
  context.drawImage(image, box.left, box.top, box.width, box.height);
}

function valuesAt(columns, time, height, nyquist) {
  if (!(columns?.length > 0 && height >= 0 && height < 1)) return null;
  const level = loudest(columns, Math.floor(height * BANDS));
  return { title: rigTime(time), x: time, rows: [["", `peak at ${hertz(shareAt(height) * nyquist)}`, `${digits(3)(level)} dB`]] };
}
