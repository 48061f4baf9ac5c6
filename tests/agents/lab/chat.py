"""A scripted OpenAI-style chat API, for every agent that speaks one."""

import json
import uuid
from collections.abc import Iterator

from .host import Host, Response, json_response, words_of
from .model import Json, Model, Run, Say, Step


class ChatHost(Host):
    shell_tool = "bash"

    def shell_arguments(self, command: str) -> Json:
        return {"command": command, "description": "Runs a command"}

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

    def stream(self, step: Step) -> Iterator[bytes]:
        yield chunk({"role": "assistant", "content": ""})
        if isinstance(step, Say):
            yield from (chunk({"content": word}) for word in words_of(step))
        elif isinstance(step, Run):
            step.think()
            function = {"name": self.shell_tool, "arguments": json.dumps(self.shell_arguments(step.command))}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            yield chunk({"tool_calls": [call]})
        else:
            raise NotImplementedError(f"the chat API cannot script {step}")
        yield chunk({}, "stop" if isinstance(step, Say) else "tool_calls")
        yield b"data: [DONE]\n\n"


def completion(kind: str, choice: Json, finish: str | None) -> str:
    choices = [{"index": 0, "finish_reason": finish, **choice}]
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}} if finish else {}
    return json.dumps({"id": "lab", "object": kind, "created": 0, "model": "scripted", "choices": choices, **usage})


def chunk(delta: Json, finish: str | None = None) -> bytes:
    return f"data: {completion('chat.completion.chunk', {'delta': delta}, finish)}\n\n".encode()
