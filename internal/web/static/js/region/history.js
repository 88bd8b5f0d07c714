// A region's past and its map, as the daemon holds them.

import { startingWithHistory } from "../choice.js";
import { Answer } from "../daemon/ask.js";
import { epochOf } from "../format.js";

// Any change of a region publishes a forecast, which is the cue to ask. This only makes up for a lost one.
const AT_LATEST_MS = 15_000;

function withDatedEvents(chart) {
  const events = chart.events.map((event) => ({ ...event, t: epochOf(event.time) }));
  return startingWithHistory({ ...chart, events }, events[0]?.t);
}

class RegionAnswer extends Answer {
  #stream;

  constructor(request, stream, read) {
    super(request, stream.key, read);
    this.#stream = stream;
  }

  follow(payload) {
    this.refresh(AT_LATEST_MS, payload, this.#stream.latest.time && this.#stream.latest);
  }
}

export const regionHistory = (stream) => new RegionAnswer("chart", stream, withDatedEvents);
export const regionMap = (stream) => new RegionAnswer("map", stream);
