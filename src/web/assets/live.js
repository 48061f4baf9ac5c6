// One event stream for all tabs: a browser opens only six connections to a host.

import { onNewLogin, openEvents } from "./login.js";

/** @typedef {string[] | null} Pads The pads that changed, or null if any may have. */
/** @typedef {{ state: "live" | "offline" | "logged out", pads: Pads }} News */

/** The server sends something every 15 seconds. */
const LONGEST_SILENCE = 35_000;

/**
 * @param {(news: News) => void} onNews Called in every tab.
 * @param {(pads: Pads) => void} onChange Called in the one tab that holds the stream.
 */
export function listen(onNews, onChange) {
  const tabs = new BroadcastChannel("events");
  /** @type {News["state"] | undefined} */
  let streamState;
  /** @type {EventSource | undefined} */
  let stream;
  let silence = 0;

  /** @param {News} news */
  const tell = (news) => {
    streamState = news.state;
    tabs.postMessage(news);
    hear(news);
  };
  /** Every tab times the silence, since the one that holds the stream may be frozen. */
  const awaitNews = () => {
    clearTimeout(silence);
    silence = setTimeout(() => {
      if (!stream) return onNews({ state: "offline", pads: [] });
      tell({ state: "offline", pads: [] });
      open();
    }, LONGEST_SILENCE);
  };
  /** @param {News} news */
  const hear = (news) => {
    awaitNews();
    onNews(news);
  };
  const open = () => {
    stream?.close();
    const opened = openEvents();
    opened.onmessage = ({ data }) => {
      tell({ state: "live", pads: JSON.parse(data) });
      onChange(JSON.parse(data));
    };
    opened.onerror = () =>
      tell({ state: opened.readyState === EventSource.CLOSED ? "logged out" : "offline", pads: [] });
    stream = opened;
  };

  tabs.onmessage = ({ data }) => {
    if (data !== "hello") hear(data);
    else if (streamState) tabs.postMessage({ state: streamState, pads: null });
  };
  tabs.postMessage("hello");
  awaitNews();
  // The lock is kept until the tab closes, whatever becomes of the stream.
  navigator.locks.request("events", () => {
    open();
    onNewLogin(open);
    return new Promise(() => {});
  });
}
