"""pi, with a provider of the user's own."""

import json
from pathlib import Path

from .chat import ChatHost
from .host import node_modules
from .model import Ask, Call, Json

#: pi has no dialog of its own in a turn. Its users add them with extensions such as these.
ASK_BEFORE_COMMANDS = """\
export default function (pi) {
  pi.on("tool_call", async (event, ctx) => {
    if (event.toolName !== "bash" || /^scratchpad pad read [-\\w ]+$/.test(event.input.command)) return;
    const choice = await ctx.ui.select(`${event.input.command}\\n\\nAllow?`, ["Yes", "No"]);
    return choice === "Yes" ? undefined : { block: true, reason: "Refused" };
  });
}
"""
QUESTION_TOOL = """\
export default function (pi) {
  pi.registerTool({
    name: "question",
    label: "Question",
    description: "Asks the user",
    parameters: { type: "object", properties: {} },
    async execute(_id, { field, question, options }, _signal, _update, ctx) {
      const answer = await ctx.ui[field](question, options);
      return { content: [{ type: "text", text: answer ?? "No answer" }], details: {} };
    },
  });
}
"""


class Pi(ChatHost):
    name = "pi"
    ready = r"─{20}\n[\s\S]*scripted"
    trust = r"Trust project folder\?"
    permission = r"Allow\?"
    bypass = ()
    new_conversation = "/new"

    def command(self) -> list[str]:
        return [str(node_modules().parent / "node22/bin/node"), str(node_modules() / ".bin/pi")]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        folder = home / ".pi/agent"
        (folder / "extensions").mkdir(parents=True)
        provider = {
            "baseUrl": f"{base_url}/v1",
            "api": "openai-completions",
            "apiKey": "made-up-key",
            "models": [{"id": "scripted"}, {"id": "other"}],
        }
        (folder / "models.json").write_text(json.dumps({"providers": {"lab": provider}}))
        (folder / "settings.json").write_text(json.dumps({"defaultProvider": "lab", "defaultModel": "scripted"}))
        (folder / "extensions/question.ts").write_text(QUESTION_TOOL)
        if ask:
            (folder / "extensions/ask.ts").write_text(ASK_BEFORE_COMMANDS)
        if not trusted:
            # It asks for trust only in a project that has settings of its own.
            (workdir / ".pi").mkdir()
            (workdir / ".pi/settings.json").write_text("{}")
        return {"PI_OFFLINE": "1"}

    def shell_arguments(self, command: str) -> Json:
        return {"command": command}

    def question(self, ask: Ask) -> Call:
        if not ask.options:
            return Call("question", {"field": "input", "question": ask.question})
        options = [f"Pick {label}" for label in ask.options]
        return Call("question", {"field": "select", "question": ask.question, "options": options})
