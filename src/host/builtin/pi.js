// pi's hook, and its end of the native channel. `scratchpad exec` passes this file with `-e`.
//
// The pointer waits here and not in pi's queue, because Esc moves that queue into the operator's draft.

import { execFile, spawn } from "node:child_process";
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

  async function introduce(event, context) {
    if (context.mode !== "tui") return;
    const content = await new Promise((resolve) => {
      const hook = execFile("scratchpad", ["inbox", "--hook", "pi"], (_error, output) => resolve(output));
      hook.stdin.on("error", () => {});
      hook.stdin.end(
        JSON.stringify({ hook_event_name: event.type, session_id: context.sessionManager.getSessionId() }),
      );
    });
    if (content) pi.sendMessage({ customType: "scratchpad", content, display: false });
  }

  pi.on("session_start", introduce);
  pi.on("session_compact", introduce);

  pi.on("session_start", (_event, context) => {
    if (context.mode !== "tui") return;
    const child = spawn("scratchpad", ["inbox", "--listen"], { stdio: ["ignore", "pipe", "ignore"] });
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
