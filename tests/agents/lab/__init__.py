"""Runs real coding agents on real ptys against scripted models."""

from .claude import Claude
from .codex import Codex
from .copilot import Copilot
from .gemini import Gemini
from .host import Host
from .model import Ask, Call, Fail, Json, Model, Run, Say, Step
from .opencode import Opencode, Opencode2
from .pi import Pi
from .session import Lab
from .terminal import Terminal, until

HOSTS: dict[str, Host] = {
    host.name: host for host in (Claude(), Codex(), Gemini(), Copilot(), Opencode(), Opencode2(), Pi())
}
#: Those that a test runs on unless it names others. With all seven, the suite would take too long.
USUAL = ("claude", "codex", "gemini")
OTHERS = tuple(name for name in HOSTS if name not in USUAL)

__all__ = [
    "HOSTS",
    "OTHERS",
    "USUAL",
    "Ask",
    "Call",
    "Fail",
    "Host",
    "Json",
    "Lab",
    "Model",
    "Run",
    "Say",
    "Step",
    "Terminal",
    "until",
]
