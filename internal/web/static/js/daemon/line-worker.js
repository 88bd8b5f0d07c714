// The browser's one line to the daemon, which all its windows share: a browser allows a site six
// connections, and a line holds one for good. A window posts whether it wants the events. It is
// sent each batch, and null when the line breaks.

const RETRY_MS = 1000;
// The server sends ten times a second, so a line this silent is dead.
const SILENCE_MS = 5000;

const windows = new Set();
let source = null, hello = null, timer;

function after(delay, action) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}

function tell(batch) {
  for (const port of windows) port.postMessage(batch);
}

function connect() {
  source = new EventSource("../../live");
  source.onerror = drop;
  source.onmessage = ({ data }) => {
    const batch = JSON.parse(data);
    hello ??= batch[0];
    after(SILENCE_MS, drop);
    tell(batch);
  };
  after(SILENCE_MS, drop);
}

function hangUp() {
  clearTimeout(timer);
  source?.close();
  source = hello = null;
}

function drop() {
  hangUp();
  tell(null);
  after(RETRY_MS, connect);
}

function serve(port) {
  port.onmessage = ({ data: wanted }) => {
    if (wanted) windows.add(port);
    else windows.delete(port);
    if (windows.size === 0) hangUp();
    else if (!source) connect();
    else if (wanted && hello) port.postMessage([hello]);
  };
}

if ("onconnect" in globalThis) globalThis.onconnect = ({ ports: [port] }) => serve(port);
else serve(globalThis);
