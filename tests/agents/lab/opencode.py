"""opencode 1 and 2, with a provider of the user's own. Neither has a trust dialog."""

import json
from pathlib import Path
from urllib.parse import urlsplit

from .chat import ChatHost
from .host import node_modules
from .model import Ask, Call, Json


class Opencode(ChatHost):
    name = "opencode"
    ready = r"Ask anything"
    permission = r"Permission required"
    bypass = ("--auto",)
    new_conversation = "/new"
    prompt_option = ("--prompt",)
    #: Both versions install a program `opencode`, so each is run from its platform's package.
    packages = "opencode-linux-*"

    def command(self) -> list[str]:
        return [str(min(node_modules().glob(f"{self.packages}/bin/opencode"), key=lambda path: len(str(path))))]

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        folder = home / ".config/opencode"
        folder.mkdir(parents=True)
        config = self.config({"baseURL": f"{base_url}/v1", "apiKey": "made-up-key"}, ask)
        (folder / "opencode.json").write_text(json.dumps({"model": "lab/scripted", **config}))
        offline = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in offline} | {"npm_config_offline": "true"}

    def config(self, api: Json, ask: bool) -> Json:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": api, "models": {"scripted": {"name": "Scripted"}}}
        permission = {"permission": {"bash": "ask"}} if ask else {}
        return {"autoupdate": False, "enabled_providers": ["lab"], "provider": {"lab": provider}, **permission}

    def question(self, ask: Ask) -> Call:
        return Call("question", {"questions": [ask.as_json()]})


class Opencode2(Opencode):
    name = "opencode2"
    packages = "@opencode/cli-linux-*"
    shell_tool = "shell"

    @property
    def table(self) -> str:
        return Opencode.name

    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        variables = super().prepare(home, workdir, base_url, trusted=trusted, ask=ask)
        # Its server has one fixed port. Each lab takes the model's port instead, at another loopback address.
        service = {"hostname": "127.0.0.2", "port": urlsplit(base_url).port}
        (home / ".config/opencode/service.json").write_text(json.dumps(service))
        return variables

    def config(self, api: Json, ask: bool) -> Json:
        models = {"scripted": {"name": "Scripted"}}
        provider = {"name": "Lab", "package": "aisdk:@ai-sdk/openai-compatible", "settings": api, "models": models}
        permissions = {"permissions": [{"action": "shell", "resource": "*", "effect": "ask"}]} if ask else {}
        return {"providers": {"lab": provider}, **permissions}

    def shell_arguments(self, command: str) -> Json:
        return {"command": command}

    def typed(self, text: str) -> str:
        return text.removeprefix("You are a subagent spawned by another session.\n")
