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
let queue = Promise.resolve("");

/** Reports each change of state once, and in order. */
export function report(state, session, error) {
  const input = { hook_event_name: state, session_id: session, error: state === "idle" ? error : undefined };
  if (JSON.stringify(input) !== latest) {
    latest = JSON.stringify(input);
    queue = queue.then(() => runHook(input));
  }
  return queue;
}
