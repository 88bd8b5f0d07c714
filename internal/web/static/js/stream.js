// What is known of one stream: a channel, a rig's joint countdown, or a region.

import { count, epochOf } from "./format.js";
import { ask } from "./link.js";

// Statuses come once a second.
const SILENT_MS = 5000;
const RETRY_MS = 2000;
const KEPT_NOTES = 30;

const LOSSES = {
  lost_samples: (n) => `${count(n)} samples never came`,
  skipped_windows: (n) => `${count(n)} windows skipped: the daemon was overloaded`,
  duplicate_samples: (n) => `${count(n)} samples came twice`,
  rejected: (n, status) => `${count(n)} rejected: ${status.last_rejection}`,
};

export class Stream {
  status = {};
  latest = {};
  alert = false;
  /** Problems, newest first. */
  notes = [];
  /** Past predictions, kept only while something shows them. */
  series = null;
  heard = performance.now();
  #state = "warming";
  #hint = "";
  #loading;

  constructor(path) {
    [this.kind, ...this.names] = path;
    this.key = path.join(".");
  }

  get state() {
    return performance.now() - this.heard > SILENT_MS ? "silent" : this.#state;
  }

  get hint() {
    return this.state === "silent" ? "No daemon reports on it." : this.#hint;
  }

  /** The newest prediction if it still stands. A countdown soon does not; a dated forecast does. */
  get current() {
    return this.kind === "catalog" || !["stale", "silent"].includes(this.state) ? this.latest : {};
  }

  get alarming() {
    return this.alert && !["stale", "silent"].includes(this.state);
  }

  takeStatus(status) {
    for (const [key, describe] of Object.entries(LOSSES)) {
      const more = status[key] - (this.status[key] ?? 0);
      const when = this.status.time ? "" : "Up to now, ";
      if (more > 0) this.#note(Date.now() / 1000, when + key, more, (total) => when + describe(total, status));
    }
    this.status = status;
    this.alert = status.alert === true;
    this.#hear(status);
  }

  takePrediction(prediction) {
    prediction.t = epochOf(prediction.time);
    if (!Number.isFinite(prediction.t)) return;
    this.latest = prediction;
    this.series?.add(prediction);
    this.#hear(prediction);
  }

  /** Fills a series from the history, and keeps it up to date until release. */
  async follow(series, limit) {
    this.release();
    this.series = series;
    const { signal } = (this.#loading = new AbortController());
    while (!signal.aborted) {
      const history = await ask("history", { stream: this.key, limit }, signal);
      if (history) return this.#takeHistory(series, history.messages);
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }

  // A browser has few connections, so requests left waiting would hold up the next view.
  release() {
    this.#loading?.abort();
    this.series = null;
  }

  #takeHistory(series, messages) {
    const past = messages.map((p) => ({ ...p, t: epochOf(p?.time) })).filter((p) => Number.isFinite(p.t));
    series.prepend(past);
    if (!this.latest.time) this.latest = past.at(-1) ?? {};
  }

  #hear({ status, hint = "" }) {
    this.heard = performance.now();
    if (status !== this.#state && !["ok", "warming", "learning"].includes(status)) {
      this.#note(Date.now() / 1000, status, 1, () => `${String(status).replaceAll("_", " ")}: ${hint}`);
    }
    this.#state = String(status);
    this.#hint = hint;
  }

  // A problem that goes on is one note, not one a second.
  #note(t, cause, amount, describe) {
    const earlier = this.notes.find((note) => note.cause === cause && t - note.t < 10);
    const total = amount + (earlier?.total ?? 0);
    const others = this.notes.filter((note) => note !== earlier);
    this.notes = [{ t, cause, total, text: describe(total) }, ...others].slice(0, KEPT_NOTES);
  }
}
