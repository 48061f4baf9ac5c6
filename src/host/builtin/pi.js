// pi's end of the native channel. `scratchpad exec` passes this file with `-e`.
//
// The pointer waits here and not in pi's queue, because Esc moves that queue into the operator's draft.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export default function (pi) {
  let listener;
  // The wake that the relay allows now, and the number of the last one delivered.
  let wake = null;
  let delivered = 0;
  let hasFailed = false;

  function deliver() {
    if (wake && wake.number !== delivered) {
      delivered = wake.number;
      pi.sendUserMessage(wake.line, { deliverAs: "followUp" });
    }
  }

  pi.on("session_start", (_event, context) => {
    if (context.mode !== "tui") return;
    const env = { ...process.env, PI_SESSION_ID: context.sessionManager.getSessionId() };
    const child = spawn("scratchpad", ["inbox", "--listen"], { env, stdio: ["ignore", "pipe", "ignore"] });
    listener = child;
    // With no listener, the relay types.
    child.on("error", () => {});
    createInterface({ input: child.stdout }).on("line", (line) => {
      if (listener !== child) return;
      wake = JSON.parse(line);
      if (context.isIdle()) deliver();
    });
  });

  // The model's last answer. Queued now, the pointer follows it with no pause.
  pi.on("turn_end", (event) => {
    if (event.message.stopReason === "stop") deliver();
  });

  pi.on("agent_end", (event) => {
    hasFailed = event.messages.at(-1)?.stopReason === "error";
  });

  // After Esc or an error, the relay recalls the wake, and allows it again when it may go.
  pi.on("agent_settled", (event) => {
    if (event.aborted || hasFailed) wake = null;
    deliver();
  });

  pi.on("session_shutdown", () => {
    listener?.kill();
    listener = undefined;
    wake = null;
  });
}
