"""Claude Code against a scripted Anthropic Messages API."""

import json
import platform
import re
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from .host import Host, Response, json_response, node_modules, server_sent, words_of
from .model import Ask, Call, Fail, Json, Model, Run, Say

KEY = "sk-ant-made-up-for-the-agent-lab-0000"
QUEUED = re.compile(r"The user sent a new message while you were working:\n(.*?)\n\nThis is how", re.S)
REWAKE = re.compile(r"From scratchpad: (scratchpad notification '[^']*')")
NOT_TYPED = ("<system-reminder>", "<local-command-", "<command-name>", "[Request interrupted", "[SUGGESTION MODE")


class Claude(Host):
    name = "claude"
    ready = r"─\n❯[^\n]*\n─{20}"
    trust = r"Yes, I trust this folder"
    permission = r"Do you want to proceed\?"
    bypass = ("--dangerously-skip-permissions",)
    new_conversation = "/clear"

    def command(self) -> list[str]:
        arch = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
        return [str(node_modules() / f"@anthropic-ai/claude-code-linux-{arch}/claude")]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        package = json.loads((node_modules() / "@anthropic-ai/claude-code/package.json").read_text())
        state = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "lastClawdEntranceVersion": package["version"],  # no animated logo
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(workdir): {"hasTrustDialogAccepted": True}} if trusted else {},
        }
        (home / ".claude.json").write_text(json.dumps(state))
        (home / ".claude").mkdir()
        settings = {
            "permissions": {"defaultMode": "default", "allow": [] if ask else ["Bash"]},
            "skipDangerousModePermissionPrompt": True,
        }
        (home / ".claude/settings.json").write_text(json.dumps(settings))
        runtime = home / "run"  # keeps its sockets and task output out of the shared /tmp
        runtime.mkdir(mode=0o700)
        return {
            "CLAUDE_CODE_TMPDIR": str(runtime),
            "XDG_RUNTIME_DIR": str(runtime),
            "ANTHROPIC_BASE_URL": base_url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def respond(self, path: str, body: Json, model: Model) -> Response:
        if path.split("?")[0] != "/v1/messages":
            return json_response({}, 404)
        is_turn = any(tool.get("name") == "Bash" for tool in body.get("tools", []))
        step = model.answer(body["messages"], lambda: record(body["messages"], model)) if is_turn else Say("ok")
        return refuse(step) if isinstance(step, Fail) else Response(stream(step, body["model"]))


def refuse(fail: Fail) -> Response:
    status, kind, message = {
        "usage_limit": (429, "rate_limit_error", "This request would exceed your account's rate limit."),
        "billing": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "overloaded": (529, "overloaded_error", "Overloaded"),
        "auth": (401, "authentication_error", "invalid x-api-key"),
        "context": (400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"),
    }[fail.kind]
    headers = {}
    if fail.kind == "usage_limit":
        limit = {"status": "rejected", "reset": fail.resets_at, "representative-claim": "five_hour"}
        limit |= {"5h-status": "rejected", "5h-reset": fail.resets_at, "5h-utilization": 1.0}
        headers = {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in limit.items()}
        headers["retry-after"] = str(fail.resets_at - int(time.time()))
    return json_response({"type": "error", "error": {"type": kind, "message": message}}, status, headers)


def record(messages: list[Json], model: Model) -> None:
    """Records what is new since the model last spoke."""
    spoke = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
    for message in messages[spoke + 1 :]:
        for block in blocks(message["content"]):
            text = block.get("text", "")
            if block["type"] == "tool_result":
                model.outputs.append("".join(part.get("text", "") for part in blocks(block.get("content", ""))))
            elif pointers := REWAKE.findall(text):
                for pointer in pointers:
                    model.prompt(pointer)
            elif queued := QUEUED.search(text):
                model.prompt(queued[1])
            elif message["role"] == "user" and text and not text.startswith(NOT_TYPED):
                model.prompt(text)


def blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def as_call(step: Run | Ask | Call) -> Call:
    if isinstance(step, Run):
        return Call("Bash", {"command": step.command})
    if isinstance(step, Ask):
        return Call("AskUserQuestion", {"questions": [{**step.as_json(), "multiSelect": False}]})
    return step


def stream(step: Say | Run | Ask | Call, model_name: str) -> Iterator[bytes]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model_name}
    yield server_sent("message_start", message={**message, "content": [], "stop_reason": None, "usage": usage})
    if isinstance(step, Say):
        yield server_sent("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for word in words_of(step):
            yield server_sent("content_block_delta", index=0, delta={"type": "text_delta", "text": word})
    else:
        step.think()
        call = as_call(step)
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": call.tool, "input": {}}
        yield server_sent("content_block_start", index=0, content_block=block)
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        yield server_sent("content_block_delta", index=0, delta=delta)
    yield server_sent("content_block_stop", index=0)
    stop_reason = "end_turn" if isinstance(step, Say) else "tool_use"
    yield server_sent("message_delta", delta={"stop_reason": stop_reason}, usage=usage)
    yield server_sent("message_stop")
