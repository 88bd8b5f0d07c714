// What a countdown rests on, and what a rig must send so that it learns.

import { el, setText } from "../dom.js";
import { digits, fineSeconds, plural } from "../format.js";

export const BASES = { bundle: "a trained model", clock: "past cycles' lengths", learned: "what it has learned" };

/** A few words for a tile. */
export function basisInBrief({ basis, cycles }) {
  if (basis === "bundle") return "trained model";
  return basis && `${basis === "clock" ? "clock" : "learned"}, ${plural(cycles, "cycle")}`;
}

function basisInFull({ basis, cycles }, { model, failures }) {
  switch (basis) {
    case "bundle": return `Rests on the trained model ${model}. ${failures > 0 ? "" : "Send failure marks or shear stress, and it learns this rig."}`;
    case "clock": return `Rests on the clock: the lengths of the ${plural(cycles, "cycle")} seen. The signal joins in from about the third.`;
    case "learned": return `Rests on what it has learned from ${plural(cycles, "cycle")} of this rig.`;
    default: return "";
  }
}

function comparison(ratio) {
  const change = Math.round(100 * (ratio - 1));
  if (change >= 100) return `${digits(2)(ratio)} times`;
  return change === 0 ? "the same as" : `${Math.abs(change)}% ${change < 0 ? "less" : "more"} than`;
}

function verdict({ recent_mae_s: error, clock_mae_s: clock }) {
  if (!(clock > 0 && error >= 0)) return "";
  return `Its recent error is ${fineSeconds(error)}, ${comparison(error / clock)} that of a clock that knows only past cycles (${fineSeconds(clock)}).`;
}

export function grounds(stream) {
  const root = el("p.grounds");
  const update = () => {
    const p = stream.current.basis ? stream.current : stream.stopped ? stream.status : {};
    setText(root, `${basisInFull(p, stream.status)} ${verdict(stream.status)}`.trim());
  };
  return { root, update };
}

/** A heading and the words below it, or undefined if there is nothing to teach. */
function lesson({ state, hint }, failures) {
  switch (state) {
    case "out_of_range": return ["This signal is unlike any that the model knows. The rig can teach it.", ""];
    case "mismatch": return [hint, "If the input is as you meant it, the rig can teach the model."];
    case "learning": return failures > 0 ? undefined : ["The daemon will learn this rig from its failures, and has seen none yet.", ""];
    default: return undefined;
  }
}

/** Shown while the model has no answer for the rig. */
export function teachingPanel(prefix, stream) {
  const [rig] = stream.names, heading = el("h2"), condition = el("p");
  const message = (words, subject, body) => el("div", el("p", words), el("pre", `${prefix}.${subject}.${rig}\n${body}`));
  const root = el("section.panel.teaching", heading, condition,
    el("div.ways",
      message("Publish the time of each failure:", "failures", '{"time":"2026-03-01T12:00:07.25Z"}'),
      message("Or the shear stress, as it is measured:", "stress", '{"time":"2026-03-01T12:00:07.25Z","value":3.27}')),
    el("p.quiet", "Use the clock of the samples or inputs. The countdown begins after one whole cycle, unless the config has learn: false."));
  const update = () => {
    // It stays when the input stops, as after a short replay.
    const words = lesson(stream.stopped ? { state: stream.latest.status, hint: stream.latest.hint } : stream, stream.status.failures);
    root.hidden = !words;
    if (!words) return;
    setText(heading, words[0]);
    setText(condition, words[1]);
  };
  return { root, update };
}
