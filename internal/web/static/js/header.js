// The bar above every view.

import { el, setText } from "./dom.js";
import { dateAndSecond, plural } from "./format.js";
import { setBadge, showLastAlert } from "./widgets.js";

const part = (id) => document.getElementById(id);

export function showPlace(path) {
  const place = path.slice(1).join(" / ");
  document.title = place ? `${place} · streamd` : "streamd";
  part("trail").replaceChildren(...(place ? [el("a", { href: "#" }, "Overview"), " / ", el("bdi", place)] : []));
}

export function showHealth(store, online) {
  const alerts = online ? [...store.all("lab"), ...store.all("catalog")].filter((stream) => stream.alarming).length : 0;
  setBadge(part("alerts"), "alarm", alerts > 0 ? `▲ ${plural(alerts, "alert")}` : "");
  const last = store?.lastRaised();
  showLastAlert(part("last-alert"), store, last, `Last alert: ${last?.names.join(" / ")},`);
  if (online) setBadge(part("link"), "good", "● connected");
  else setBadge(part("link"), "alarm", store ? "✕ frozen: reconnecting" : "○ connecting");
  document.body.classList.toggle("offline", !online);
  setText(part("clock"), `${dateAndSecond(store?.now ?? Date.now() / 1000)} UTC`);
}
