"""A fresh home folder with its default store, and the processes that run on it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import fake_agent

PATIENCE = 60


def until(reached: Callable[[], object]) -> None:
    """For a state that raises no event."""
    deadline = time.monotonic() + PATIENCE
    while not reached():
        assert time.monotonic() < deadline, "the state was never reached"
        time.sleep(0.02)


class Home:
    def __init__(self, path: Path, cleanup: ExitStack):
        self.path, self.cleanup = path, cleanup
        self.binary = os.environ["SCRATCHPAD_BIN"]
        self.store = path / ".scratchpad"
        self.env = {"HOME": str(path), "PATH": os.defpath}
        #: What a server is given as well, as if an agent had started it.
        self.server_env: dict[str, str] = {}
        settings = path / ".config/scratchpad/config.toml"
        settings.parent.mkdir(parents=True)
        settings.write_text(fake_agent.HOST_TABLE)
        self.json("pad", "list")

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.binary, *arguments], env=self.env, cwd=self.path, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done
        return done.stdout

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run("--json", *arguments))

    def create(self, author: str = "lead", title: str = "Plan", body: str = "Hello.") -> str:
        return str(self.json("pad", "create", "--as", author, "--title", title, body)["ref"])

    def post(self, pad: str, author: str, body: str, *flags: str, title: str = "News") -> None:
        self.run("pad", "post", pad, "--as", author, "--title", title, *flags, "--", body)

    def long_pad(self, sections: int) -> str:
        """Written as a file, since posting would take a process for each section."""
        pad, stamp = self.create(), "<!-- ts: 2026-07-11T10:29:00Z -->"
        with (self.store / "projects" / f"{pad.replace('-', '/')}.md").open("a") as file:
            for n in range(2, sections + 1):
                file.write(f"\n# {n} - {'ab'[n % 2]} - Step {n}\n{stamp}\n\n{f'Text of step {n}. ' * 240}\n")
        return pad

    def serve(self, *arguments: str) -> tuple["subprocess.Popen[str]", str]:
        """Starts a server, and returns it with the address that it prints first."""
        env = self.env | self.server_env
        process = subprocess.Popen(
            [self.binary, *arguments], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.terminate)
        assert process.stdout
        return process, process.stdout.readline().split()[-1]

    def start_agent(self, name: str, manner: str, pad: str = "") -> str:
        """A fake agent under a real relay. Returns the relay's address, as the agent was given it."""
        joining = ["--join", pad, "--as", name] if pad else []
        agent = [sys.executable, fake_agent.__file__, name, manner]
        self.run("exec", "--detach", "--name", name, "--host", "fake", *joining, "--", *agent)
        self.cleanup.callback(self.run, "relay", "stop", name)
        address = self.path / f"{name}.relay"
        until(lambda: address.exists() and address.read_text())
        return address.read_text()

    def prompts(self, name: str) -> list[str]:
        path = self.path / f"{name}.prompts"
        return path.read_text().splitlines() if path.exists() else []
