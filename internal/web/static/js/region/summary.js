// A region's forecast in figures, with its date, and how far to trust it.

import { el, setText } from "../dom.js";
import { asSentence, count, dateAndTime, DAY, duration, hundredths, ifAny, ifKnown, percent, percentDigits, question, signed } from "../format.js";
import { badges, facts, reading, showLastAlert } from "../widgets.js";

/** A forecast's date, and its age if it is not today's. */
export function asOf(store, stream) {
  const { t } = stream.latest, age = stream.isPast && !store.isSimulated(stream) ? `, ${duration(store.now - t)} ago` : "";
  return `As of ${dateAndTime(t)} UTC${age}`;
}

export function summaryPanel(store, stream) {
  const state = badges(store, stream), asked = el("p.label"), value = reading("%"), dated = el("p.as-of"), alert = el("p.last-alert");
  const hint = el("p.quiet"), rejection = el("p.quiet"), list = facts();
  const root = el("section.panel.summary",
    el("header", el("h1.name", stream.names[0]), state.root), asked, value.root, dated, alert, hint, rejection, list.root,
    el("p.quiet", "Skill is Brier's: 0 is no better than the base rate, and 1 is perfect."));
  const update = () => {
    const p = stream.current, { status } = stream, truth = store.truth(stream);
    state.update(root);
    setText(asked, p.magnitude === undefined ? "Probability" : question(p));
    value.set(percentDigits(p.probability));
    setText(dated, p.time ? asOf(store, stream) : "");
    showLastAlert(alert, store, store.lastRaised("catalog", ...stream.names));
    setText(hint, asSentence(stream.hint));
    setText(rejection, status.last_rejection ? `Last rejected: ${status.last_rejection}` : "");
    list.set({
      "Truth": truth && (truth.next - p.t <= p.horizon_days * DAY ? "one comes" : "none comes"),
      "Base rate": ifKnown(percent, p.base_rate),
      "Trees alone": ifKnown(percent, p.trees_probability),
      "Rate model alone": p.trees_probability === undefined ? undefined : percent(p.rate_probability),
      "b-value": ifKnown(hundredths, p.b_value),
      "Events": count(status.events),
      "Left out": ifAny(status.left_out),
      "Rejected": ifAny(status.rejected),
      "Model": status.model,
      "Held-out skill": ifKnown(signed, status.held_out_brier_skill) ?? "not tested",
      "Live skill": status.scored_forecasts > 0 ? `${signed(status.live_brier_skill)} on ${count(status.scored_forecasts)}` : "none scored",
    });
  };
  return { root, update };
}
