// A channel's countdown in figures, with its counters.

import { el, setText } from "../dom.js";
import { asSentence, count, digits, fineSeconds, ifAny, ifKnown, interval, percent, seconds, tenths } from "../format.js";
import { badges, facts, reading, showLastAlert } from "../widgets.js";
import { grounds } from "./learning.js";

/** The true time to failure of a simulated rig, at a prediction's time. */
export function simulatedTruth(truth, { t }) {
  return truth && seconds(Math.max(0, (t <= truth.last ? truth.last : truth.next) - t));
}

export function summaryPanel(store, stream) {
  const state = badges(store, stream), value = reading("s"), hint = el("p.quiet.hint"), alert = el("p.last-alert");
  const basis = grounds(stream), list = facts();
  const root = el("section.panel.summary",
    el("header", el("h1.name", stream.names[1]), state.root), el("p.label", "Time to failure"), value.root, hint, alert, basis.root, list.root);
  const update = () => {
    const p = stream.current, { status } = stream;
    state.update(root);
    value.set(tenths(p.ttf_s));
    setText(hint, `${p.ttf_s === undefined ? "" : `80% interval: ${interval(p)}. `}${asSentence(stream.hint)}`);
    showLastAlert(alert, store, store.lastRaised("lab", ...stream.names));
    basis.update();
    list.set({
      "Truth": simulatedTruth(store.truth(stream), p),
      "The signal alone": p.cycles > 0 ? seconds(p.signal_ttf_s) : undefined,
      "Stress from the signal": ifKnown(digits(4), p.stress_estimate),
      "This window alone": ifKnown(seconds, p.window_ttf_s),
      "Failure within 0.5 s": ifKnown(percent, p.p_imminent),
      [status.failures > 0 ? "Since the last failure" : "Since failure, estimated"]: ifKnown(seconds, p.tsf_s),
      "Failures seen": ifKnown(count, status.failures),
      "Mean error so far": ifKnown(fineSeconds, status.live_mae_s),
      "Truth inside the interval": ifKnown(percent, status.recent_coverage),
      [status.samples === 0 ? "Rows" : "Windows"]: ifKnown(count, status.windows),
      "Windows skipped": ifAny(status.skipped_windows),
      "Samples lost": ifAny(status.lost_samples),
      "Messages rejected": ifAny(status.rejected),
      "Model": status.model,
      "Instance": status.instance,
    });
  };
  return { root, update };
}
