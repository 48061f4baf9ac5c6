"""A scripted OpenAI-style chat API, for every agent that speaks one."""

import json
import time
import uuid
from abc import abstractmethod
from collections.abc import Iterator

from .host import Host, Response, json_response, words_of
from .model import Ask, Call, Fail, Json, Model, Run, Say


class ChatHost(Host):
    shell_tool = "bash"

    def shell_arguments(self, command: str) -> Json:
        return {"command": command, "description": "Runs a command"}

    @abstractmethod
    def question(self, ask: Ask) -> Call:
        """The call with which this agent's model asks the operator."""

    def typed(self, text: str) -> str:
        """What the operator submitted, without what the agent adds in the user's role."""
        return text

    def respond(self, path: str, body: Json, model: Model) -> Response:
        if not path.endswith("/chat/completions"):
            return json_response({}, 404)
        # A request for a title or a summary offers no tools.
        is_turn = any(tool["function"]["name"] == self.shell_tool for tool in body.get("tools") or [])
        messages = body["messages"]
        step = model.answer(messages, lambda: self.record(messages, model)) if is_turn else Say("Lab session")
        if isinstance(step, Fail):
            return refuse(step)
        if body.get("stream"):
            return Response(self.stream(step))
        message = {"role": "assistant", "content": "Lab session"}
        return Response([completion("chat.completion", {"message": message}, "stop").encode()], "application/json")

    def record(self, messages: list[Json], model: Model) -> None:
        """Records what is new since the model last spoke."""
        spoke = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        for message in messages[spoke + 1 :]:
            content = message["content"]
            text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
            if message["role"] == "tool":
                model.outputs.append(text)
            elif message["role"] == "user" and self.typed(text):
                model.prompt(self.typed(text))

    def stream(self, step: Say | Run | Ask | Call) -> Iterator[bytes]:
        yield chunk({"role": "assistant", "content": ""})
        if isinstance(step, Say):
            yield from (chunk({"content": word}) for word in words_of(step))
        else:
            step.think()
            tool = self.as_call(step)
            function = {"name": tool.tool, "arguments": json.dumps(tool.arguments)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
        yield chunk({}, "stop" if isinstance(step, Say) else "tool_calls")
        yield b"data: [DONE]\n\n"

    def as_call(self, step: Run | Ask | Call) -> Call:
        if isinstance(step, Run):
            return Call(self.shell_tool, self.shell_arguments(step.command))
        return self.question(step) if isinstance(step, Ask) else step


def refuse(fail: Fail) -> Response:
    """As OpenAI's API does."""
    status, code, message = {
        "usage_limit": (429, "usage_limit_reached", "The usage limit has been reached"),
        "rate_limit": (429, "rate_limit_exceeded", "Rate limit reached for requests"),
        "overloaded": (503, "server_error", "The server is overloaded"),
        "auth": (401, "invalid_api_key", "Invalid authentication"),
        "bad_key": (401, "invalid_api_key", "Incorrect API key provided"),
        "billing": (429, "insufficient_quota", "You exceeded your current quota, please check your billing details"),
        "context": (400, "context_length_exceeded", "This model's maximum context length is 128000 tokens"),
    }[fail.kind]
    error: Json = {"message": message, "type": code, "code": code}
    if fail.kind != "usage_limit":
        return json_response({"error": error}, status)
    wait = {"Retry-After": str(fail.resets_at - int(time.time()))}
    return json_response({"error": error | {"resets_at": fail.resets_at}}, status, wait)


def completion(kind: str, choice: Json, finish: str | None) -> str:
    choices = [{"index": 0, "finish_reason": finish, **choice}]
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}} if finish else {}
    return json.dumps({"id": "lab", "object": kind, "created": 0, "model": "scripted", "choices": choices, **usage})


def chunk(delta: Json, finish: str | None = None) -> bytes:
    return f"data: {completion('chat.completion.chunk', {'delta': delta}, finish)}\n\n".encode()
