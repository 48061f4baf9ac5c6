"""A machine with its default store, and the servers that run on it."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

from kit import Machine


class Home(Machine):
    def __init__(self, path: Path, cleanup: ExitStack):
        self.binary, self.cleanup = os.environ["SCRATCHPAD_BIN"], cleanup
        super().__init__(path, Path(self.binary))
        #: What a server is given as well, as if an agent had started it.
        self.server_env: dict[str, str] = {}
        self.json("pad", "list")
        cleanup.callback(self.close)

    def ok(self, *arguments: str) -> str:
        code, out, err = self.run(*arguments)
        assert code == 0, err
        return out

    def create(self, author: str = "lead", title: str = "Plan", body: str = "Hello.") -> str:
        return self.new_pad(author, title, body)

    def protected(self, title: str = "Incident") -> tuple[str, str]:
        """A new pad, and its password."""
        created = self.json("pad", "create", "--as", "lead", "--title", title, "--protect", "Details.")
        return created["ref"], created["password"]

    def file(self, pad: str) -> Path:
        return self.store / "projects" / f"{pad.replace('-', '/')}.md"

    def configure(self, **keys: object) -> None:
        config = self.store / "scratchpad.config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | keys))

    def post(self, pad: str, author: str, body: str, *flags: str, title: str = "News") -> None:
        self.ok("pad", "post", pad, "--as", author, "--title", title, *flags, "--", body)

    def long_pad(self, sections: int, repeats: int = 240) -> str:
        """Written as a file, since posting would take a process for each section."""
        pad, stamp = self.create(), "<!-- ts: 2026-07-11T10:29:00Z -->"
        with self.file(pad).open("a") as file:
            for n in range(2, sections + 1):
                file.write(f"\n# {n} - {'ab'[n % 2]} - Step {n}\n{stamp}\n\n{f'Text of step {n}. ' * repeats}\n")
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

    def prompts(self, name: str) -> list[str]:
        return [event["text"] for event in self.events(name, "submitted")]
