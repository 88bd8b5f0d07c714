// The map, with its choice of magnitude and horizon, and the counts for that question.

import { Choice } from "../choice.js";
import { el, setText } from "../dom.js";
import { asSentence, count, date, digits, epochOf, percent, plural, question } from "../format.js";
import { legend, panel } from "../widgets.js";
import { forecastMap, levelsOf } from "./map.js";

const MAGNITUDES = [3, 4, 4.5, 5, 5.5, 6, 6.5, 7, 8];
const HORIZON_DAYS = [1, 7, 15, 30, 90, 365];

/** The model's own value comes first, which makes it the default. */
const optionsOf = (own, others, words) => [...new Set([own, ...others])].map((value) => [value, words(value)]);

export function mapPanel(stream, answer, span) {
  const magnitude = new Choice("magnitude", "Magnitude", []), horizon = new Choice("horizon", "Horizon", []);
  const map = forecastMap({ labelled: true }), refusal = el("p.quiet"), figures = mapFigures();
  const [meaning, least, most, large] = [el("span"), el("span"), el("span"), el("span")];
  const levels = el("p.levels", meaning, el("span.ramp", least, el("span.key.heat"), most));
  const keys = legend({ truth: "region", "small.plain": "smaller", large, newest: "newest" });
  const root = panel("map", { title: "Where", menus: [magnitude.menu(), horizon.menu()] },
    figures.root, refusal, map.root, el("footer", levels, keys, span.menu()));
  let lowest = -Infinity, described;

  const update = (history) => {
    const p = stream.current, grid = answer.value;
    if (p.magnitude === undefined) return;
    lowest = grid?.min_magnitude ?? lowest;
    magnitude.options = optionsOf(p.magnitude, MAGNITUDES.filter((m) => m >= lowest), (m) => `M${m}+`);
    horizon.options = optionsOf(p.horizon_days, HORIZON_DAYS, (days) => `within ${plural(days, "day")}`);
    answer.follow({ magnitude: magnitude.sync(), horizon_days: horizon.sync() });

    const target = grid?.magnitude ?? p.magnitude;
    setText(large, `M${target}+`);
    setText(refusal, grid ? "" : asSentence(answer.refusal));
    figures.root.hidden = levels.hidden = !grid;
    map.draw(`${answer.version} ${history.version}`, grid, history.value?.events ?? [], target);
    if (!grid) return;
    // The newest forecast is ahead of the map.
    figures.set(question(grid) === question(p) ? p : grid, p);
    if (grid === described) return;
    described = grid;
    const [low, high] = levelsOf(grid);
    setText(meaning, `Expected in a ${grid.cell_degrees}° cell, as of ${date(epochOf(grid.time))}: `);
    setText(least, digits(1)(low));
    setText(most, digits(1)(high));
  };
  return { root, update };
}

function mapFigures() {
  const [expected, chance, larger] = [figure(), figure(), figure()];
  const set = (answer, { p_larger_7d, mainshock_mag }) => {
    const range = answer.expected_low === undefined ? "" : `; ${count(answer.expected_low)} to ${count(answer.expected_high)} is 95% likely`;
    expected.set(digits(answer.expected < 10 ? 2 : 3)(answer.expected), `expected${range}`);
    chance.set(percent(answer.probability), `chance of ${question(answer)}`);
    larger.set(percent(p_larger_7d),
      p_larger_7d === undefined ? "chance of a larger one: no sequence" : `chance of one above M${mainshock_mag} within 7 days`);
  };
  return { root: el("div.map-figures", expected.root, chance.root, larger.root), set };
}

function figure() {
  const value = el("p.reading"), words = el("p.quiet");
  const set = (number, text) => {
    setText(value, number);
    setText(words, text);
  };
  return { root: el("div", value, words), set };
}
