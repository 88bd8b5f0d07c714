// The overview's tiles. Only one that is on the screen loads and draws its history.

import { sparkline } from "../charts/sparkline.js";
import { el, setText } from "../dom.js";
import { asSentence, DAY, interval, percent, percentDigits, question, tenths } from "../format.js";
import { countdownStyle } from "../lab/charts.js";
import { ChannelHistory } from "../lab/history.js";
import { probabilityStyle } from "../region/charts.js";
import { regionHistory, regionMap } from "../region/history.js";
import { forecastMap } from "../region/map.js";
import { asOf } from "../region/summary.js";
import { linkTo } from "../route.js";
import { badges, reading } from "../widgets.js";

const HISTORY_MS = 2000;
const POINTS = 800;
const MAP_CELLS = 10_000;

/** figures gives the tile's number and its words. draw is called while the tile is on the screen. */
function tile(store, stream, { unit, figures, draw, parts }, ...body) {
  const state = badges(store, stream), value = reading(unit), detail = el("p.quiet");
  const root = el("a.tile.panel", { href: linkTo(stream.key) },
    el("header", el("h3.name", stream.names.at(-1)), state.root), el("div.figures", value.root, detail), ...body);
  let onScreen = false;
  const watcher = new IntersectionObserver((entries) => (onScreen = entries.at(-1).isIntersecting), { rootMargin: "200px" });
  watcher.observe(root);

  const update = () => {
    state.update(root);
    const [number, words] = figures(stream.current);
    value.set(number);
    setText(detail, words);
    if (!onScreen) return;
    stream.recall();
    draw();
  };
  const close = () => {
    watcher.disconnect();
    for (const part of parts) part.close();
  };
  return { root, update, close };
}

export function channelTile(store, stream, span) {
  const history = new ChannelHistory(store, stream), spark = sparkline("Time to failure", countdownStyle);
  return tile(store, stream, {
    unit: "s", parts: [history],
    figures: (p) => [tenths(p.ttf_s), p.ttf_s === undefined ? asSentence(stream.hint) : `80%: ${interval(p)}`],
    draw() {
      history.refresh(HISTORY_MS, { span_s: span.value, points: POINTS, brief: true });
      if (history.value) spark.draw(history.version, history.value);
    },
  }, spark.root);
}

export function regionTile(store, stream, span) {
  const history = regionHistory(stream), grid = regionMap(stream);
  const spark = sparkline("Probability", probabilityStyle), map = forecastMap({ labelled: false }), dated = el("p.as-of"), hint = el("p.quiet");
  return tile(store, stream, {
    unit: "%", parts: [history, grid],
    figures(p) {
      const known = p.probability !== undefined;
      const baseRate = p.base_rate === undefined ? "" : ` · base\u00a0rate\u00a0${percent(p.base_rate)}`;
      setText(dated, known ? asOf(store, stream) : "");
      setText(hint, known ? asSentence(stream.hint) : "");
      return [percentDigits(p.probability), known ? question(p) + baseRate : asSentence(stream.hint)];
    },
    draw() {
      if (stream.status.events > 0) {
        history.follow({ span_s: span.value * DAY, points: POINTS, brief: true });
        grid.follow({ max_cells: MAP_CELLS });
      }
      map.root.hidden = !grid.value;
      spark.root.hidden = !history.value;
      if (history.value) spark.draw(history.version, history.value);
      if (grid.value) map.draw(grid.version, grid.value, []);
    },
  }, el("div", dated, hint), spark.root, map.root);
}
