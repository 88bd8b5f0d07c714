// The present state of one stream: a channel, a rig's joint countdown, or a region.

import { DAY, epochOf } from "../format.js";
import { Answer } from "./ask.js";

// Statuses come once a second.
const SILENT_MS = 5000;
const RECALL_MS = 5000;

const dated = (message) => ({ ...message, t: epochOf(message.time) });

export class Stream {
  status = {};
  /** The newest prediction, with its time in seconds as t. */
  latest = {};
  alert = false;
  heard;
  #state = "warming";
  #hint = "";
  #stored;

  constructor(path, heard = performance.now()) {
    [this.kind, ...this.names] = path;
    this.heard = heard;
    this.key = path.join(".");
    this.#stored = new Answer("latest", this.key, dated);
  }

  get state() {
    if (performance.now() - this.heard > SILENT_MS) return "silent";
    return this.#state === "ok" && this.isPast ? "past" : this.#state;
  }

  get hint() {
    return this.state === "silent" ? "No daemon reports on it." : this.#hint;
  }

  get stopped() {
    return this.state === "stale" || this.state === "silent";
  }

  /** Whether a region's newest forecast is of a day that has gone by. */
  get isPast() {
    return this.kind === "catalog" && epochOf(this.status.time) - (this.latest.t ?? epochOf(this.status.clock)) > DAY;
  }

  /** The newest prediction if it still stands. A countdown soon does not; a dated forecast does. */
  get current() {
    return this.kind === "lab" && this.stopped ? {} : this.latest;
  }

  get alarming() {
    return this.alert && this.state !== "silent";
  }

  takeStatus(status) {
    this.status = status;
    this.alert = status.alert === true;
    this.#hear(status);
  }

  takePrediction(prediction) {
    if (!Number.isFinite(epochOf(prediction.time))) return;
    this.latest = dated(prediction);
    this.#hear(prediction);
  }

  /** Fetches the newest prediction, if none has come since the line opened. */
  recall() {
    if (this.latest.time) return;
    this.#stored.refresh(RECALL_MS);
    this.latest = this.#stored.value ?? {};
  }

  #hear({ status, hint = "" }) {
    [this.heard, this.#state, this.#hint] = [performance.now(), String(status), String(hint)];
  }
}
