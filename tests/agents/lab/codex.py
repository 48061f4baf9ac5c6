"""Codex CLI against a scripted Responses API, as a custom model provider."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from .host import Host, Response, json_response, node_modules, server_sent, words_of
from .model import Ask, Call, Fail, Json, Model, Run, Say

# Codex writes these itself, in the user's role.
NOT_TYPED = ("<environment_context>", "<turn_aborted>", "<user_shell_command>", "# AGENTS.md instructions")

CONFIG = """\
model_provider = "lab"
check_for_update_on_startup = false

[model_providers.lab]
name = "lab"
base_url = "{base_url}/v1"
wire_api = "responses"
env_key = "LAB_API_KEY"

[analytics]
enabled = false

[feedback]
enabled = false
"""


class Codex(Host):
    name = "codex"
    # The model's name tells the real composer from the provisional one drawn during start-up.
    ready = r"Ask Codex to do anything[\s\S]*GPT-"
    trust = r"Trust this folder\?"
    permission = r"Would you like to run the following command"
    bypass = ("--dangerously-bypass-approvals-and-sandbox",)
    new_conversation = "/new"

    def command(self) -> list[str]:
        return [str(next(node_modules().glob("@openai/codex-*/vendor/*/bin/codex")))]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        """`ask` changes nothing: Codex asks whenever a `Run` escalates."""
        trust = f'\n[projects."{workdir}"]\ntrust_level = "trusted"\n' if trusted else ""
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(CONFIG.format(base_url=base_url) + trust)
        return {"LAB_API_KEY": "made-up"}

    def respond(self, path: str, body: Json, model: Model) -> Response:
        if not path.endswith("/responses"):
            return json_response({}, 404)
        metadata = json.loads(body.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
        is_turn = metadata.get("thread_source") == "user" and "format" not in body.get("text", {})
        items = body["input"]
        step = model.answer(items, lambda: record(items, model)) if is_turn else Say('{"title": "lab"}')
        return refuse(step) if isinstance(step, Fail) else Response(stream(step))


def refuse(fail: Fail) -> Response:
    if fail.kind == "context":  # this one comes inside the stream
        error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
        return Response([server_sent("response.failed", response={"id": "resp_0", "status": "failed", "error": error})])
    status, kind, code, message = {
        "usage_limit": (429, "usage_limit_reached", None, "The usage limit has been reached"),
        "rate_limit": (429, "requests", "rate_limit_exceeded", "Rate limit reached"),
        "overloaded": (503, "service_unavailable_error", "server_is_overloaded", "Our servers are overloaded"),
        "auth": (401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided"),
    }[fail.kind]
    details: Json = {"type": kind, "code": code, "message": message}
    headers = {}
    if fail.kind == "usage_limit":
        details |= {"plan_type": "plus", "resets_at": fail.resets_at}
        window = {"used-percent": 100, "window-minutes": 300, "reset-at": fail.resets_at}
        headers = {f"x-codex-primary-{name}": str(value) for name, value in window.items()}
    return json_response({"error": details}, status, headers)


def record(items: list[Json], model: Model) -> None:
    """Records what is new in the conversation."""
    for item in items:
        key = item.get("id") or json.dumps(item)
        if key in model.seen:
            continue
        model.seen.add(key)
        if item["type"].endswith("_call_output"):
            model.outputs.append(text_of(item["output"]))
        elif item.get("role") == "user" and not text_of(item["content"]).startswith(NOT_TYPED):
            model.prompt(text_of(item["content"]))


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def stream(step: Say | Run | Ask | Call) -> Iterator[bytes]:
    name = uuid.uuid4().hex
    item: Json
    yield server_sent("response.created", response={"id": f"resp_{name}"})
    if isinstance(step, Say):
        item = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": []}
        yield server_sent("response.output_item.added", item=item)
        for word in words_of(step):
            yield server_sent("response.output_text.delta", item_id=item["id"], delta=word)
        item["content"] = [{"type": "output_text", "text": step.text}]
    else:
        step.think()
        item = {"call_id": f"call_{name}", **as_call(step)}
    yield server_sent("response.output_item.done", item=item)
    yield server_sent("response.completed", response={"id": f"resp_{name}"})


def as_call(step: Run | Ask | Call) -> Json:
    if isinstance(step, Ask):
        step = Call("request_user_input", {"questions": [{**step.as_json(), "id": "colour"}]})
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        call = {"type": "function_call", "name": name, "arguments": json.dumps(step.arguments)}
        return call | ({"namespace": namespace} if namespace else {})
    # The default model reaches the shell from JavaScript, through the `exec` tool.
    arguments: Json = {"cmd": step.command, "yield_time_ms": 30_000}
    if step.escalate:
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "May I run this?"}
    script = f"text((await tools.exec_command({json.dumps(arguments)})).output)"
    return {"type": "custom_tool_call", "name": "exec", "input": '// @exec: {"yield_time_ms": 300000}\n' + script}
