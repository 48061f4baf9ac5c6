// The plugin for opencode 2. It runs in this launch's own terminal program, and not in the shared server.
//
// opencode's own status covers every open tab, and launches in one folder share their tabs. This covers what is on screen.

import { createEffect, createRoot, createSignal } from "solid-js";
import { report, reportStart } from "./hook.js";

function describe({ type, status, response, retryAfterMs }) {
  return { type, status, body: response?.body, resets_at: retryAfterMs && Date.now() + retryAfterMs };
}

function watch({ data, ui }) {
  const { session } = data;
  // By session: how its last turn ended, or that it has not. This changes in one step, so no end is reported without its error.
  const [turns, setTurns] = createSignal({});
  let own;
  const stop = data.listen(({ details: { type, data: event } }) => {
    // A turn may have ended unseen while the server was away.
    if (type === "server.connected") setTurns({});
    if (type === "session.compaction.ended" && event.sessionID === own) reportStart(own);
    if (!type.startsWith("session.execution.")) return;
    // Events come in batches, so the effect below can miss a short turn.
    if (type.endsWith(".started") && event.sessionID === own) report("working", own);
    const turn = { isRunning: type.endsWith(".started"), error: event.error && describe(event.error) };
    setTurns({ ...turns(), [event.sessionID]: turn });
  });

  createEffect(() => {
    const route = ui.router.current();
    // With `--continue`, the route has a stand-in for the id at first.
    own = route.type === "session" && route.sessionID.startsWith("ses_") ? session.root(route.sessionID) : undefined;
    if (!own) return void report("idle");
    const family = [own, ...session.family(own)];
    const asks = family.some((id) => session.permission.list(id)?.length || session.form.list(id)?.length);
    const works = turns()[own]?.isRunning || family.some((id) => session.status(id) === "running");
    report(asks ? "blocked" : works ? "working" : "idle", own, turns()[own]?.error);
  });
  return stop;
}

export default {
  id: "scratchpad.relay",
  setup: (context) =>
    createRoot((dispose) => {
      const stop = watch(context);
      return () => {
        stop();
        dispose();
      };
    }),
};
