// A window's end of the line to the daemon, which line-worker.js holds.

import { address } from "./ask.js";

// The worker reports a break well within this time, unless it has itself been stopped.
const SILENCE_MS = 8000;

const script = () => address("js/daemon/line-worker.js").href;
const policy = globalThis.trustedTypes?.createPolicy("line", { createScriptURL: script });

// Some phones have no shared workers. They show one window at a time.
function startWorker() {
  const url = policy?.createScriptURL("") ?? script();
  return globalThis.SharedWorker ? new SharedWorker(url).port : new Worker(url);
}

/** Calls take(events) ten times a second while the window is visible, and lost() when the events stop. */
export function openLine(take, lost) {
  let worker, timer;
  const expectMore = () => {
    clearTimeout(timer);
    if (!document.hidden) timer = setTimeout(restart, SILENCE_MS);
  };
  const listenIfVisible = () => {
    lost();
    worker.postMessage(!document.hidden);
    expectMore();
  };
  const restart = () => {
    worker?.postMessage(false);
    worker?.terminate?.();
    worker = startWorker();
    worker.onmessage = ({ data }) => {
      expectMore();
      if (data) take(data);
      else lost();
    };
    listenIfVisible();
  };
  document.addEventListener("visibilitychange", listenIfVisible);
  restart();
}
