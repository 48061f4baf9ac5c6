"""Gemini CLI against a scripted Gemini API."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from .host import Host, Response, json_response, node_modules, words_of
from .model import Ask, Call, Fail, Json, Model, Run, Say

ALLOW_SHELL = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 100\nallowRedirection = true\n'


class Gemini(Host):
    name = "gemini"
    ready = r"Type your message|Press 'Esc' for NORMAL"
    trust = r"Do you trust the files in this folder"
    permission = r"Allow execution of"
    bypass = ("--yolo",)
    new_conversation = "/clear"
    prompt_option = ("-i",)

    def command(self) -> list[str]:
        return ["node", str(node_modules() / "@google/gemini-cli/bundle/gemini.js")]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},  # a fixed model, so that no routing request is made
            "tools": {"useRipgrep": False},
        }
        config = home / ".gemini"
        (config / "policies").mkdir(parents=True)
        (config / "settings.json").write_text(json.dumps(settings))
        if trusted:
            (config / "trustedFolders.json").write_text(json.dumps({str(workdir): "TRUST_FOLDER"}))
        if not ask:
            (config / "policies/lab.toml").write_text(ALLOW_SHELL)
        return {"GOOGLE_GEMINI_BASE_URL": base_url, "GEMINI_API_KEY": "made-up-key"}

    def respond(self, path: str, body: Json, model: Model) -> Response:
        if ":countTokens" in path:
            return json_response({"totalTokens": 10})
        if ":generateContent" in path:  # summaries, routing and loop checks; turns are always streamed
            return Response([candidate({"text": "{}"}, last=True).encode()], "application/json")
        if ":streamGenerateContent" not in path:
            return json_response({}, 404)
        step = model.answer(body["contents"], lambda: record(body, model))
        if isinstance(step, Fail):
            return refuse(step)
        return Response(f"data: {event}\n\n".encode() for event in stream(step))


def refuse(fail: Fail) -> Response:
    code, status, message = {
        "usage_limit": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        "overloaded": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
        "auth": (401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
        "bad_key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        "context": (400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum (1048576)."),
    }[fail.kind]
    error: Json = {"code": code, "message": message, "status": status}
    rpc = "type.googleapis.com/google.rpc."
    if fail.kind == "bad_key":
        error["details"] = [{"@type": f"{rpc}ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}]
    if fail.kind == "usage_limit":
        error["details"] = [
            {"@type": f"{rpc}QuotaFailure", "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},
            {"@type": f"{rpc}RetryInfo", "retryDelay": f"{fail.resets_at - int(time.time())}s"},
        ]
    return json_response({"error": error}, code)


def record(body: Json, model: Model) -> None:
    """Records the newest message: tool results first, then what the user submitted."""
    parts = body["contents"][-1]["parts"]
    for response in (part["functionResponse"]["response"] for part in parts if "functionResponse" in part):
        model.outputs.append(response.get("output") or json.dumps(response))
    texts = [part["text"] for part in parts if "text" in part and not part["text"].startswith("<session_context>")]
    if texts:
        model.prompt(texts[-1])


def as_call(step: Run | Ask | Call) -> Call:
    if isinstance(step, Run):
        return Call("run_shell_command", {"command": step.command})
    if isinstance(step, Ask):
        return Call("ask_user", {"questions": [{**step.as_json(), "type": "choice" if step.options else "text"}]})
    return step


def stream(step: Say | Run | Ask | Call) -> Iterator[str]:
    if isinstance(step, Say):
        for count, word in enumerate(words_of(step), 1):
            yield candidate({"text": word}, last=count == len(step.text.split()))
    else:
        step.think()
        call = as_call(step)
        yield candidate({"functionCall": {"name": call.tool, "args": call.arguments}}, last=True)


def candidate(part: Json, *, last: bool) -> str:
    answer = {"index": 0, "content": {"role": "model", "parts": [part]}, **({"finishReason": "STOP"} if last else {})}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    return json.dumps({"candidates": [answer], "usageMetadata": usage})
