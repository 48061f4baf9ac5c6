"""Runs real coding agents on real ptys against scripted models."""

from .claude import Claude
from .codex import Codex
from .gemini import Gemini
from .host import Host
from .model import Ask, Call, Fail, Json, Model, Run, Say, Step
from .session import Lab
from .terminal import Terminal, until

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini())}

__all__ = ["HOSTS", "Ask", "Call", "Fail", "Host", "Json", "Lab", "Model", "Run", "Say", "Step", "Terminal", "until"]
