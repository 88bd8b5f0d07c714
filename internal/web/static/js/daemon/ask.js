// Requests to the daemon.

// The server gives up on the daemon sooner than this, so only a dead connection meets it.
const TIMEOUT_MS = 10_000;
const RETRY_MS = 1000;
// However fast a cue changes, the daemon rests this long between answers, and this many times what the last one took.
const REST_MS = 400;
const REST_FACTOR = 4;
const LONGEST_REST_MS = 5000;

// A page opened with a login in its address may not fetch relative to that.
export const address = (path) => new URL(path, location.origin + location.pathname);

/** Resolves to the daemon's answer or refusal. A failed connection counts as the refusal "unavailable". */
export async function ask(request, query = {}, signal = new AbortController().signal) {
  try {
    const url = address(`api/${request}?${new URLSearchParams(query)}`);
    return await (await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) })).json();
  } catch {
    return { ok: false, code: "unavailable", error: "the daemon did not answer" };
  }
}

/** The daemon's newest answer to a request that a view repeats. */
export class Answer {
  /** What read made of the answer; null before the first, and after a final refusal. */
  value = null;
  /** Why the last request was refused, or "". */
  refusal = "";
  /** Changes whenever the value does. */
  version = 0;
  #request;
  #stream;
  #read;
  #closing = new AbortController();
  #waiting = false;
  #last = { payload: undefined };

  constructor(request, stream = "", read = (answer) => answer) {
    [this.#request, this.#stream, this.#read] = [request, stream, read];
  }

  /**
   * Asks if everyMs have passed since the last answer, at once if the payload has changed, and
   * soon if the cue has. Call it as often as you like: one request is under way at a time.
   */
  async refresh(everyMs, payload = null, cue = null) {
    const text = payload ? JSON.stringify(payload) : "", began = performance.now(), last = this.#last;
    if (this.#waiting || (text === last.payload && began < (cue === last.cue ? last.due : last.rested))) return;
    this.#waiting = true;
    const answer = await ask(this.#request, { stream: this.#stream, payload: text }, this.#closing.signal);
    this.#waiting = false;
    const ended = performance.now(), rested = ended + Math.max(REST_MS, REST_FACTOR * (ended - began));
    const passing = answer.code === "unavailable" || answer.code === "busy";
    this.#last = passing
      ? { payload: text, cue, due: ended + RETRY_MS, rested: ended + RETRY_MS }
      : { payload: text, cue, due: ended + everyMs, rested: Math.min(rested, ended + LONGEST_REST_MS) };
    this.refusal = answer.error ?? "";
    if (passing) return;
    this.value = answer.ok === false ? null : this.#read(answer);
    this.version++;
  }

  // A request left waiting would hold up the next view.
  close() {
    this.#closing.abort();
  }
}
