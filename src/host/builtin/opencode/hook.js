// What the plugins for opencode 1 and 2 share: running scratchpad's hook.

import { execFile } from "node:child_process";

/** Resolves to what the hook prints. Any failure is silence, so that opencode never suffers from it. */
export function runHook(input) {
  return new Promise((resolve) => {
    const hook = execFile("scratchpad", ["inbox", "--hook", "opencode"], (_error, output) => resolve(output ?? ""));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(input));
  });
}

let latest = "";
let latestSession;
let queue = Promise.resolve("");

/** The hook runs for one event at a time, so the relay hears of them in order. */
function enqueue(input) {
  queue = queue.then(() => runHook(input));
}

/** The model no longer has what was said earlier: the session is another, or has been compacted. */
export function reportStart(session) {
  latestSession = session;
  enqueue({ hook_event_name: "started", session_id: session });
}

/** Reports each change of state once. Resolves when the relay has heard. */
export function report(state, session, error) {
  if (session && session !== latestSession) reportStart(session);
  const input = { hook_event_name: state, session_id: session, error: state === "idle" ? error : undefined };
  if (JSON.stringify(input) !== latest) enqueue(input);
  latest = JSON.stringify(input);
  return queue;
}
