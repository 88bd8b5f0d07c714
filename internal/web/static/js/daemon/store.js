// The present state of every stream, as heard since the line last opened.

import { epochOf } from "../format.js";
import { Answer } from "./ask.js";
import { Stream } from "./stream.js";

const FORGET_MS = 60_000;
const LIST_MS = 3000;
const ALERTS_MS = 30_000;
const MAX_STREAMS = 5000;
const NAMES_IN_PATH = { lab: 2, rig: 1, catalog: 1 };

const byName = new Intl.Collator("en", { numeric: true });

const readAlerts = ({ alerts }) => alerts.map((alert) => ({
  ...alert, t: epochOf(alert.time), issued: epochOf(alert.issued ?? alert.time),
  names: alert.region ? [alert.region] : [alert.rig, alert.channel],
}));

export class Store {
  #streams = new Map();
  #truths = new Map();
  #list = new Answer("streams", "", (answer) => this.#takeList(answer));
  #alerts = new Answer("alerts", "", readAlerts);
  #alertsHeard = 0;
  #clockOffset = 0;

  constructor(prefix) {
    this.prefix = prefix;
  }

  /** Whether the daemon has been asked for its streams, so that having none means there are none. */
  get listed() {
    return this.#list.version > 0 || this.#list.refusal !== "";
  }

  /** Input that belongs to no stream, with the causes. */
  get refused() {
    return this.#list.value?.refused ?? [];
  }

  /** Newest first; null until the daemon has answered. */
  get alerts() {
    return this.#alerts.value;
  }

  /** The daemon's time in seconds. A wall's own clock may be wrong. */
  get now() {
    return Date.now() / 1000 + this.#clockOffset;
  }

  take(branch, path, body) {
    if (body?.constructor !== Object) return;
    switch (branch) {
      case "status": return this.#takeStatus(this.#stream(path), body);
      case "predictions": return this.#stream(path)?.takePrediction(body);
      case "alerts": return this.#takeAlert(this.#stream(path), body);
      case "truth": return this.#truths.set(path.join("."), { last: epochOf(body.last), next: epochOf(body.next) });
    }
  }

  /** Follows each batch of events. */
  refresh() {
    this.#list.refresh(LIST_MS);
    this.#alerts.refresh(ALERTS_MS, null, this.#alertsHeard);
    for (const [key, stream] of this.#streams) {
      if (performance.now() - stream.heard > FORGET_MS) this.#streams.delete(key);
    }
  }

  get(key) {
    return this.#streams.get(key);
  }

  /** The streams of a kind, by name. */
  all(kind) {
    return [...this.#streams.values()].filter((s) => s.kind === kind).sort((a, b) => byName.compare(a.key, b.key));
  }

  /** A rig's joint countdown. */
  rig(name) {
    return this.#stream(["rig", name]);
  }

  /** The newest alert raised on a stream, or on any channel of a rig, or with no names on anything. */
  lastRaised(kind, ...names) {
    const isOfKind = (alert) => kind === undefined || (kind === "catalog") === Boolean(alert.region);
    return this.alerts?.find((alert) => alert.active && isOfKind(alert) && names.every((name, i) => alert.names[i] === name));
  }

  /** A simulated stream's last and next failure or large event; undefined for a real stream. */
  truth({ kind, names }) {
    return this.#truths.get(`${kind === "catalog" ? kind : "rig"}.${names[0]}`);
  }

  isSimulated(stream) {
    return this.truth(stream) !== undefined;
  }

  #stream(path) {
    const key = path.join(".");
    if (!this.#streams.has(key) && NAMES_IN_PATH[path[0]] === path.length - 1 && this.#streams.size < MAX_STREAMS) {
      this.#streams.set(key, new Stream(path));
    }
    return this.#streams.get(key);
  }

  #takeStatus(stream, status) {
    stream?.takeStatus(status);
    const offset = epochOf(status.time) - Date.now() / 1000;
    // A smaller difference is the message's own delay.
    if (Math.abs(offset - this.#clockOffset) > 2) this.#clockOffset = offset;
  }

  #takeList(list) {
    const statuses = [
      ...(list.lab ?? []).map((status) => [["lab", status.rig, status.channel], status]),
      ...(list.catalog ?? []).map((status) => [["catalog", status.region], status]),
    ];
    for (const [path, status] of statuses) {
      const stream = this.#stream(path);
      if (stream && !stream.status.time) stream.takeStatus(status);
    }
    return list;
  }

  #takeAlert(stream, alert) {
    if (stream) stream.alert = alert.active === true;
    this.#alertsHeard++;
  }
}
