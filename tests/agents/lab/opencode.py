"""opencode 1, with a provider of the user's own."""

import json
from pathlib import Path

from .chat import ChatHost
from .host import node_modules


class Opencode(ChatHost):
    name = "opencode"
    ready = r"Ask anything"
    permission = r"Permission required"

    def command(self) -> list[str]:
        return [str(min(node_modules().glob("opencode-linux-*/bin/opencode"), key=lambda path: len(str(path))))]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        """`trusted` changes nothing: it has no trust dialog."""
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{base_url}/v1", "apiKey": "made-up-key"},
            "models": {"scripted": {"name": "Scripted"}},
        }
        config = {
            "autoupdate": False,
            "model": "lab/scripted",
            "enabled_providers": ["lab"],
            "provider": {"lab": provider},
            **({"permission": {"bash": "ask"}} if ask else {}),
        }
        folder = home / ".config/opencode"
        folder.mkdir(parents=True)
        (folder / "opencode.json").write_text(json.dumps(config))
        offline = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in offline} | {"npm_config_offline": "true"}
