// One event stream for all tabs: a browser opens only six connections to a host.

import { openEvents } from "./login.js";

/** @typedef {string[] | null} Pads The pads that changed, or null if any may have. */
/** @typedef {{ state: "live" | "offline" | "logged out", pads: Pads }} News */

/**
 * @param {(news: News) => void} onNews Called in every tab.
 * @param {(pads: Pads) => void} onChange Called in the one tab that holds the stream.
 */
export function listen(onNews, onChange) {
  const tabs = new BroadcastChannel("events");
  /** @type {News["state"] | undefined} */
  let streamState;
  tabs.onmessage = ({ data }) => {
    if (data !== "hello") onNews(data);
    else if (streamState) tabs.postMessage({ state: streamState, pads: null });
  };
  tabs.postMessage("hello");

  /** @param {News} news */
  const tell = (news) => {
    streamState = news.state;
    tabs.postMessage(news);
    onNews(news);
  };
  const hold = () =>
    new Promise((release) => {
      const stream = openEvents();
      stream.onmessage = ({ data }) => {
        tell({ state: "live", pads: JSON.parse(data) });
        onChange(JSON.parse(data));
      };
      stream.onerror = () => {
        const refused = stream.readyState === EventSource.CLOSED;
        tell({ state: refused ? "logged out" : "offline", pads: [] });
        if (!refused) return;
        // A tab that has logged in again can take over.
        streamState = undefined;
        release(undefined);
      };
    });
  navigator.locks.request("events", hold);
}
