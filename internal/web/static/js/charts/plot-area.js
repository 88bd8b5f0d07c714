// Drawing on a chart, beside its lines.

import { colour, rem } from "../theme.js";

/** A plot's area, addressed in the units of its axes. */
export class PlotArea {
  constructor(plot) {
    this.context = plot.ctx;
    this.box = plot.bbox;
    this.x = (value) => plot.valToPos(value, "x", true);
    this.y = (value) => plot.valToPos(value, "y", true);
    this.unit = (devicePixelRatio * rem()) / 14;
  }

  /** Shades spans of x, [from, to, words?], evenly even where they overlap. */
  shade(spans) {
    const { context, box, unit } = this;
    context.fillStyle = colour("shade");
    context.beginPath();
    for (const [from, to] of spans) context.rect(this.x(from), box.top, Math.max(this.x(to) - this.x(from), 2 * unit), box.height);
    context.fill();
    this.#setPen("caution");
    // The longest spans are named first, or a short one's words would seem to be theirs.
    const taken = [];
    for (const [from, , words] of spans.filter((span) => span[2]).sort((a, b) => b[1] - b[0] - (a[1] - a[0]))) {
      const left = Math.max(this.x(from), box.left) + 3 * unit, right = left + context.measureText(`${words} `).width;
      if (taken.some((other) => left < other.right && other.left < right)) continue;
      context.fillText(words, left, box.top + 12 * unit);
      taken.push({ left, right });
    }
  }

  /** Says why there is nothing before an x, if the words have room. */
  explainBefore(x, words) {
    const { context, box } = this;
    this.#setPen("quiet");
    const spare = this.x(x) - box.left - context.measureText(words).width;
    if (spare > 0) context.fillText(words, box.left + spare / 2, box.top + box.height / 2);
  }

  /** A pointer and a hairline at each x; only a tick if they are so many that they would hide the chart. */
  mark(xs) {
    const { context, box, unit } = this;
    context.fillStyle = colour("alarm");
    const crowded = xs.length > box.width / (14 * unit);
    for (const x of xs.map(this.x)) {
      context.fillRect(x - unit / 2, box.top, unit, crowded ? 7 * unit : box.height);
      if (!crowded) context.fill(new Path2D(`M${x - 5 * unit} ${box.top}h${10 * unit}l${-5 * unit} ${9 * unit}z`));
    }
  }

  dot(x, y, radius, name, filled) {
    const { context, unit } = this;
    Object.assign(context, { fillStyle: colour(name), strokeStyle: colour(name), lineWidth: 1.2 * unit });
    context.beginPath();
    context.arc(this.x(x), this.y(y), radius * unit, 0, 2 * Math.PI);
    if (filled) context.fill();
    else context.stroke();
  }

  bar(from, to, value, name) {
    this.context.fillStyle = colour(name);
    this.context.fillRect(this.x(from), this.y(value), Math.max(1, this.x(to) - this.x(from)), this.y(0) - this.y(value));
  }

  #setPen(name) {
    Object.assign(this.context, { fillStyle: colour(name), font: `${11 * this.unit}px ${colour("mono")}`, textAlign: "left", textBaseline: "top" });
  }
}
