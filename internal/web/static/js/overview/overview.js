// Every rig and region on one screen.

import { regionSpan, rigSpan } from "../choice.js";
import { el, keyedParts } from "../dom.js";
import { noRigs, refusedPanel } from "../empty.js";
import { dateAndSecond, inWords, isOwnClock, percent, rigTime, seconds } from "../format.js";
import { legend, log, panel } from "../widgets.js";
import { rigRow } from "./rig.js";
import { regionTile } from "./tiles.js";

const ROOMY_CHANNELS = 8;
// An alert's own time is given beside the daemon's if the two are further apart than this.
const SAME_TIME_S = 60;

export function overview(store) {
  const empty = noRigs(store.prefix), refused = refusedPanel(store), rigs = el("div.rigs"), regions = el("div.regions");
  const alerts = log("No alert has been raised.", describeAlert), spans = [rigSpan(), regionSpan()];
  const [rigMenu, regionMenu] = [el("label", "Rigs ", spans[0].menu()), el("label", "Regions ", spans[1].menu())];
  const caveat = el("p.quiet", "Earthquake forecasts are for research. They are not a public warning.");
  const keys = legend({ signal: "prediction", band: "80% interval", truth: "a rig's truth, a region's base rate" });
  const root = el("div.overview", refused.root, empty, rigs,
    el("div.foot", regions, panel("alerts", { title: "Alerts" }, alerts.root)), el("footer", keys, el("div.legend", rigMenu, regionMenu), caveat));

  let channels = new Map();
  const syncRigs = keyedParts(rigs, (name) => rigRow(store, name, () => channels.get(name), spans[0]));
  const syncRegions = keyedParts(regions, (stream) => regionTile(store, stream, spans[1]));
  const update = () => {
    const labs = store.all("lab"), catalogs = store.all("catalog"), forecasting = catalogs.some((stream) => stream.status.events > 0);
    channels = Map.groupBy(labs, (stream) => stream.names[0]);
    root.classList.toggle("dense", labs.length > ROOMY_CHANNELS);
    root.classList.toggle("regions-only", labs.length === 0 && forecasting);
    rigs.hidden = rigMenu.hidden = labs.length === 0;
    empty.hidden = labs.length > 0 || forecasting || store.refused.length > 0;
    regions.hidden = regionMenu.hidden = caveat.hidden = catalogs.length === 0;
    for (const span of spans) span.sync();
    refused.update();
    syncRigs([...channels.keys()]);
    syncRegions(catalogs);
    alerts.set(store.alerts);
  };
  const close = () => {
    syncRigs([]);
    syncRegions([]);
  };
  return { root, update, close };
}

function describeAlert({ active, names, key, value, status, t, issued, region }) {
  const level = key === "probability" ? `${percent(value)} likely` : `${seconds(value)} to go`;
  const ownTime = Math.abs(t - issued) > SAME_TIME_S ? ` (data's time: ${!region && isOwnClock(t) ? rigTime(t) : dateAndSecond(t)})` : "";
  const why = active || status === "ok" ? level : inWords(status);
  return [issued, `${active ? "▲ Raised" : "▽ Cleared"}: ${names.join(" / ")}, ${why}${ownTime}`];
}
