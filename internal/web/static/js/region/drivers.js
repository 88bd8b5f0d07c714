// The features that weigh most in the trees' forecast, in plain words.

import { el, keyedParts } from "../dom.js";

const MEANINGS = [
  [/^t_days$/, "span of the newest events"],
  [/^b_/, "b-value"],
  [/^a_/, "level of activity"],
  [/^sigma_b_/, "uncertainty of the b-value"],
  [/^tr_\w+_(.*)$/, "recurrence time of M$1"],
  [/^(beta|z)$/, "change in the rate of events"],
  [/^m_mean$/, "mean magnitude"],
  [/^de_half$/, "rate of energy release"],
  [/^m_def_/, "magnitude deficit"],
  [/^eta_/, "misfit to Gutenberg-Richter"],
  [/^x6$/, "largest event of the last week"],
  [/^x7_/, "chance of M6+ from the b-value"],
];

function meaningOf(feature) {
  const [pattern, words] = MEANINGS.find(([candidate]) => candidate.test(feature)) ?? [];
  return words?.replace("$1", pattern.exec(feature)[1]) ?? "";
}

export function driversList() {
  const list = el("ol.drivers"), root = el("div", el("h2.label", "What weighs most in the trees"), list);
  const sync = keyedParts(list, (feature) => ({ root: el("li", { title: meaningOf(feature) }, el("code", feature), ` ${meaningOf(feature)}`) }));
  const set = (p) => {
    const features = [...new Set([p.driver_1, p.driver_2, p.driver_3])].filter((name) => typeof name === "string");
    root.hidden = features.length === 0;
    sync(features);
  };
  return { root, set };
}
