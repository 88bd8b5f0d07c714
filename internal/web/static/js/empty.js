// Why there is nothing to show, and what to type.

import { el, setText } from "./dom.js";
import { asSentence, epochOf, plural } from "./format.js";
import { log, panel } from "./widgets.js";

const prefixFlag = (prefix) => (prefix === "streamd" ? "" : ` --prefix ${prefix}`);
const shellWord = (text) => (/^[\w-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const elsewhere = () => el("p.quiet", "Add --nats URL if the daemon's NATS server is not at 127.0.0.1:4222, and your login if it has logins.");

const page = (title, ...body) => el("section.panel.empty", el("div", el("h1", title), ...body));

export function noRigs(prefix) {
  return page("No rig is sending samples",
    el("p", "A channel appears here with its first chunk. To try one, replay a simulated recording:"),
    el("pre", `streamd simulate lab --out simulated.srec --cycles 2\nstreamd replay lab simulated.srec --rig simulated${prefixFlag(prefix)}`),
    el("p", "From your own rig, publish little-endian int16 samples, in chunks of any size, on the NATS subject"),
    el("pre", `${prefix}.samples.<rig>.<channel>`),
    elsewhere());
}

/** Input that reached the daemon and belongs to no stream. */
export function refusedPanel(store) {
  const list = log("", ({ subject, cause, count, time }) => [epochOf(time), `${subject}: ${cause} (${plural(count, "message")})`]);
  const root = panel("refused", { title: "◆ The daemon has refused this input" }, list.root);
  const update = () => {
    root.hidden = store.refused.length === 0;
    if (!root.hidden) list.set(store.refused);
  };
  return { root, update };
}

export function noEvents(store, stream) {
  const title = el("span"), cause = el("p.cause"), [region] = stream.names;
  const root = page(title, cause,
    el("p", "Send it a catalogue file:"),
    el("pre", `streamd replay catalog events.csv --feed ${shellWord(String(stream.status.feed))}${prefixFlag(store.prefix)}`),
    el("p", "Or have the daemon follow an agency: set this region's fdsn to usgs, or to a URL, in its config."),
    elsewhere());
  const update = () => {
    const { left_out = 0, excluded = 0, rejected = 0 } = stream.status, sent = left_out + excluded + rejected > 0;
    setText(title, sent ? `${region} has kept none of the events sent to it` : `${region} has no events yet`);
    setText(cause, sent ? asSentence(stream.hint) : "");
  };
  return { root, update };
}

export function unknownStream(store, path) {
  const refused = refusedPanel(store);
  const root = page(`No daemon reports on ${path.slice(1).join(" / ")}`, el("p", "It will appear here as soon as one does."), refused.root);
  return { root, update: refused.update };
}
