// The pictures of a channel's signal that the server holds: a spectrogram's columns, and the newest waveform.

import { ask } from "../daemon/ask.js";
import { epochOf } from "../format.js";

const ASK_MS = 200;
// As many as the server keeps.
const KEPT_COLUMNS = 1800;

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

function floatsOf(base64 = "") {
  const view = new DataView(bytesOf(base64).buffer);
  return Array.from({ length: Math.floor(view.byteLength / 4) }, (_, i) => view.getFloat32(4 * i, true));
}

export class Scope {
  /** In order of time. Each has t, and decibels by mel band. */
  columns = [];
  /** Has t, arrived, and the extremes of the raw and the denoised signal; null until one comes. */
  waveform = null;
  /** The server's number for the newest picture. */
  version = 0;
  refusal = "";
  #stream;
  #due = 0;
  #closing = new AbortController();

  constructor(stream) {
    this.#stream = stream;
  }

  /** Fetches what is new. Call it as often as you like: asking is what keeps the pictures coming. */
  async refresh() {
    if (performance.now() < this.#due) return;
    this.#due = Infinity;
    const { columns = [], waveform, error = "" } = await ask("scope", { stream: this.#stream.key, after: this.version }, this.#closing.signal);
    [this.#due, this.refusal] = [performance.now() + ASK_MS, error];
    for (const column of columns) this.#add(column);
    if (!waveform) return;
    const { time, number, raw, denoised } = waveform;
    this.waveform = { ...waveform, t: epochOf(time), arrived: number / 1e6, raw: floatsOf(raw), denoised: floatsOf(denoised) };
  }

  close() {
    this.#closing.abort();
  }

  #add({ number, time, rate, window_s, mel, mel_floor_db }) {
    const t = epochOf(time), decibels = Float32Array.from(bytesOf(mel), (level) => mel_floor_db + level / 2);
    if (t < this.columns.at(-1)?.t) this.columns = []; // a replay has turned the clock back
    if (this.columns.push({ t, rate, window_s, decibels, least: Math.min(...decibels) }) > KEPT_COLUMNS) this.columns.shift();
    this.version = number;
  }
}
