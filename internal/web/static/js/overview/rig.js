// A rig's joint countdown, beside the tiles of its channels.

import { el, keyedParts, setText } from "../dom.js";
import { interval, NONE, tenths } from "../format.js";
import { basisInBrief } from "../lab/learning.js";
import { simulatedTruth } from "../lab/summary.js";
import { facts, reading, showLastAlert, simulatedTag } from "../widgets.js";
import { channelTile } from "./tiles.js";

/** channels gives the rig's streams as they now are. */
export function rigRow(store, name, channels, span) {
  const tag = simulatedTag(), value = reading("s"), label = el("p.label"), alert = el("p.last-alert"), list = facts(), tiles = el("div.tiles");
  const summary = el("section.panel", el("header", el("h2.name", name), tag), el("div.rig-figures", el("div", label, value.root, alert), list.root));
  const root = el("div.rig", summary, tiles);
  const sync = keyedParts(tiles, (stream) => channelTile(store, stream, span));
  const update = () => {
    const streams = channels(), live = streams.some((stream) => stream.current.time), alarming = streams.some((stream) => stream.alarming);
    if (live) store.rig(name)?.recall();
    const joint = (live && store.rig(name)?.latest) || {};
    tag.hidden = !store.isSimulated(streams[0]);
    summary.classList.toggle("alarm", alarming);
    summary.classList.toggle("idle", joint.ttf_s === undefined);
    setText(label, alarming ? "▲ Failure is near" : "Time to failure");
    value.set(tenths(joint.ttf_s));
    showLastAlert(alert, store, store.lastRaised("lab", name));
    list.set({
      "Truth": simulatedTruth(store.truth(streams[0]), joint),
      "80%": joint.ttf_s === undefined ? NONE : interval(joint),
      "Rests on": basisInBrief(joint) ?? NONE,
      "Channels": `${joint.channels ?? 0} of ${streams.length}`,
    });
    root.style.setProperty("--channels", streams.length);
    sync(streams);
  };
  return { root, update, close: () => sync([]) };
}
