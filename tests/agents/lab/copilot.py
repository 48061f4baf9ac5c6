"""Copilot CLI, offline and signed out, with a model of the user's own."""

import json
import re
from pathlib import Path

from .chat import ChatHost
from .host import node_modules
from .model import Ask, Call

NOT_TYPED = re.compile(r"<(current_datetime|system_reminder|system_notification|reminder)>.*?</\1>", re.S)


class Copilot(ChatHost):
    name = "copilot"
    ready = r"/ commands"
    trust = r"Confirm folder trust"
    permission = r"Do you want to run this command|Allow path access"
    bypass = ("--allow-all",)
    new_conversation = "/clear"
    prompt_option = ("-i",)

    def command(self) -> list[str]:
        return [str(next(node_modules().glob("@github/copilot-linux-*/copilot")))]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        (home / ".copilot").mkdir()
        state = {"appTipShown": True, "trustedFolders": [str(workdir)] if trusted else []}
        (home / ".copilot/config.json").write_text(json.dumps(state))
        (home / ".copilot/settings.json").write_text(json.dumps({"banner": "never"}))
        return {
            "COPILOT_OFFLINE": "true",
            # It would otherwise unpack 235 MB of itself into each new HOME.
            "COPILOT_PKG_CACHE_HOME": str(node_modules().parent / "copilot-unpacked"),
            "COPILOT_PROVIDER_BASE_URL": f"{base_url}/v1",
            "COPILOT_PROVIDER_API_KEY": "made-up-key",
            "COPILOT_MODEL": "scripted",
            "COPILOT_ALLOW_ALL": "0" if ask else "1",
        }

    def question(self, ask: Ask) -> Call:
        choices = {"enum": [f"Pick {label}" for label in ask.options]} if ask.options else {}
        form = {"properties": {"colour": {"type": "string", **choices}}}
        return Call("ask_user", {"message": ask.question, "requestedSchema": form})

    def typed(self, text: str) -> str:
        return NOT_TYPED.sub("", text).strip()
