// The plugin for opencode 1, which by itself reports no state and gives its commands no session id.

import { report, reportStart, runHook } from "./hook.js";

/** A longer wait for a retry is a usage limit. */
const LONGEST_RETRY_MS = 60_000;

// The agent's session is the one that was last prompted, and is no subagent's.
let own;
let error;
const busy = new Set();
/** The session of each open permission or question, by its id. */
const dialogs = new Map();

function update() {
  return report(dialogs.size ? "blocked" : busy.size ? "working" : "idle", own, error);
}

function followStatus(session, status) {
  const isLimited = status.type === "retry" && status.next - Date.now() > LONGEST_RETRY_MS;
  if (status.type === "idle" || isLimited) {
    busy.delete(session);
    // An interrupted turn closes its dialogs without a word.
    for (const [id, asker] of dialogs) if (asker === session) dialogs.delete(id);
  } else {
    busy.add(session);
  }
  if (session === own && status.type !== "idle") {
    error = isLimited ? { type: "waiting", resets_at: status.next } : undefined;
  } else if (session === own && error?.type === "waiting") {
    error = undefined;
  }
}

function follow({ type, properties }) {
  const session = properties.sessionID;
  if (type === "session.status") {
    followStatus(session, properties.status);
  } else if (type === "session.error" && session === own && properties.error) {
    const { name, data } = properties.error;
    error = { type: name, status: data?.statusCode, body: data?.responseBody };
  } else if (type === "session.compacted" && session === own) {
    reportStart(session);
  } else if (/^(permission|question)\.asked$/.test(type)) {
    dialogs.set(properties.id, session);
  } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
    dialogs.delete(properties.requestID);
  } else {
    return;
  }
  update();
}

export default {
  id: "scratchpad.relay",
  server: async ({ client }) => ({
    event: async ({ event }) => follow(event),

    // opencode waits for this, so the relay knows the session before any of its commands runs.
    "chat.message": async ({ sessionID }) => {
      const { data } = await client.session.get({ path: { id: sessionID } });
      if (!data || data.parentID || own === sessionID) return;
      [own, error] = [sessionID, undefined];
      await update();
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
    },

    "tool.execute.after": async ({ sessionID }, result) => {
      if (sessionID !== own || typeof result?.output !== "string") return;
      const pointer = await runHook({ hook_event_name: "tool_finished", session_id: sessionID });
      if (pointer) result.output += `\n\n${pointer}`;
    },
  }),
};
