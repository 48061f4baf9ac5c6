"""A scripted model that records what an agent really submitted to it."""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

NUDGE = re.compile(r"scratchpad notification 'new activity — run: (scratchpad pad read (\S+) --since \d+)'")


@dataclass(kw_only=True)
class Timed:
    seconds: float = 0.0
    #: The step does not finish until this is set.
    gate: threading.Event | None = None

    def pass_gate(self) -> None:
        if self.gate:
            self.gate.wait()

    def think(self) -> None:
        self.pass_gate()
        time.sleep(self.seconds)


@dataclass
class Say(Timed):
    """Streams text over `seconds`. With a gate, the stream pauses before its last word."""

    text: str


@dataclass
class Run(Timed):
    """Asks for a shell command after thinking for `seconds`. `escalate` makes Codex ask to leave its sandbox."""

    command: str
    escalate: bool = False


@dataclass
class Ask(Timed):
    """Asks the operator a question through the host's own tool."""

    question: str
    options: tuple[str, ...] = ("Red", "Blue")

    def as_json(self) -> Json:
        options = [{"label": label, "description": f"Pick {label}"} for label in self.options]
        return {"question": self.question, "header": "Colour", "options": options}


@dataclass
class Call(Timed):
    """Calls any other tool."""

    tool: str
    arguments: Json = field(default_factory=dict)


@dataclass
class Fail:
    """The API refuses this request as its vendor would, and all later ones until `Model.outage` is cleared."""

    #: Each host's `refuse` has those that its vendor tells apart.
    kind: Literal["usage_limit", "rate_limit", "overloaded", "auth", "bad_key", "billing", "context"]
    #: It ends by itself at this Unix time, which a usage limit announces.
    resets_at: int = field(default_factory=lambda: int(time.time()) + 7200)
    #: It ends with the turn: only the host's own retries are refused.
    is_brief: bool = False


Step = Say | Run | Ask | Call | Fail


def read_only(read: str, _pad: str) -> list[Step]:
    return [Run(read)]


@dataclass
class Model:
    #: The steps that answer a prompt, one after each tool result.
    script: dict[str, list[Step]] = field(default_factory=dict)
    #: The same for a nudge, given its read command and pad.
    on_nudge: Callable[[str, str], list[Step]] = read_only
    #: Once those steps are used up: the step, if any, that the latest tool result calls for.
    on_output: Callable[[str], Step | None] = lambda _: None
    prompts: list[str] = field(default_factory=list)
    prompted_at: float = 0.0
    outputs: list[str] = field(default_factory=list)
    #: The conversation as each request of a turn had it, as JSON.
    requests: list[str] = field(default_factory=list)
    #: The whole of the latest such request, tools and instructions included.
    offered: str = ""
    #: For a host that repeats the whole conversation: the ids of the items already recorded.
    seen: set[str] = field(default_factory=set)
    #: Every request, also those for a title or a summary.
    calls: int = 0
    outage: Fail | None = None
    #: The conversation of each request that the latest outage refused.
    refused: list[str] = field(default_factory=list)
    _steps: list[Step] = field(default_factory=list)
    _outputs_answered: int = 0

    @property
    def nudges(self) -> list[str]:
        return [text for text in self.prompts if NUDGE.fullmatch(text)]

    @property
    def typed(self) -> list[str]:
        return [text for text in self.prompts if not NUDGE.fullmatch(text)]

    def has_read(self, text: str) -> bool:
        return any(text in output for output in self.outputs)

    def prompt(self, text: str) -> None:
        text = text.strip()
        nudge = NUDGE.fullmatch(text)
        self._steps = list(self.on_nudge(nudge[1], nudge[2]) if nudge else self.script.get(text, []))
        self.prompted_at = time.monotonic()
        self.prompts.append(text)

    def answer(self, conversation: object, record: Callable[[], None]) -> Step:
        """Answers one request of a turn. `record` notes what is new in it, which a model that is out never sees."""
        request = json.dumps(conversation, ensure_ascii=False)
        self.requests.append(request)
        if (fail := self.outage) and time.time() < fail.resets_at and (not fail.is_brief or request in self.refused):
            self.refused.append(request)
            return fail
        record()
        step = self.next_step()
        self.outage = step if isinstance(step, Fail) else None
        if self.outage:
            self.refused = [request]
        return step

    def next_step(self) -> Step:
        is_new, self._outputs_answered = len(self.outputs) > self._outputs_answered, len(self.outputs)
        if self._steps:
            return self._steps.pop(0)
        return (self.on_output(self.outputs[-1]) if is_new else None) or Say("ok")
