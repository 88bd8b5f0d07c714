// Joins the line, the store and the view that the address asks for.

import { refreshValues, startHover } from "./charts/hover.js";
import { openLine } from "./daemon/line.js";
import { Store } from "./daemon/store.js";
import { keyedParts } from "./dom.js";
import { noEvents, unknownStream } from "./empty.js";
import { showHealth, showPlace } from "./header.js";
import { absentChannelView, channelView } from "./lab/channel.js";
import { overview } from "./overview/overview.js";
import { regionView } from "./region/region.js";
import { currentPath } from "./route.js";
import { startTheme } from "./theme.js";

let path = null, store = null, online = false, frameDue = false;

// A view is a function of what it shows, and is made afresh when that changes.
let shown = { subject: null };
const syncView = keyedParts(document.getElementById("view"), ({ create }) => create());

function wantedView() {
  if (path.length === 0) return { subject: store, create: () => overview(store) };
  const stream = store.get(path.join("."));
  if (!stream) return { subject: path, create: () => (path[0] === "lab" ? absentChannelView : unknownStream)(store, path) };
  if (stream.kind === "lab") return { subject: stream, create: () => channelView(store, stream) };
  if (stream.status.events !== 0) return { subject: stream, create: () => regionView(store, stream) };
  return { subject: stream.names, create: () => noEvents(store, stream) };
}

function render() {
  frameDue = false;
  showHealth(store, online && store.listed);
  if (!store?.listed) return;
  const wanted = wantedView();
  if (wanted.subject !== shown.subject) shown = wanted;
  syncView([shown]);
  refreshValues();
}

function renderSoon() {
  if (!frameDue) requestAnimationFrame(render);
  frameDue = true;
}

// Whatever happened while the line was down is unknown, so each hello starts afresh.
function take(events) {
  for (const [branch, names, body] of events) {
    if (branch === "hello") [store, shown] = [new Store(body.prefix), { subject: null }];
    else store?.take(branch, names, body);
  }
  store?.refresh();
  online = store !== null;
  renderSoon();
}

function lost() {
  online = false;
  renderSoon();
}

// The address also changes with a view's choices.
function navigate() {
  renderSoon();
  if (path?.join(".") === currentPath().join(".")) return;
  path = currentPath();
  showPlace(path);
  scrollTo(0, 0);
}

navigate();
addEventListener("hashchange", navigate);
startTheme(document.getElementById("theme"), () => {
  shown = { subject: null };
  renderSoon();
});
startHover();
openLine(take, lost);
