"""One user's HOME, with an environment built from nothing."""

import glob
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, TypeVar

T = TypeVar("T")
PATIENCE = 60.0
CONFIG = """\
timings.rest = "50ms"
brake = { burst = 60000, limit = 0 }
hosts.plain = { prompt = { marks = ["plain>"], column = 7 }, enter_delay = "0s" }
"""


def until(found: Callable[[], T | None], what: str = "the state") -> T:
    deadline = time.monotonic() + PATIENCE
    while not (value := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"no sign of {what}")
        time.sleep(0.01)
    return value


class Machine:
    def __init__(self, home: Path, binary: Path):
        self.home, self.programs, self.store = home, home / "bin", home / ".scratchpad"
        self.programs.mkdir(parents=True)
        (self.programs / "scratchpad").symlink_to(binary)
        (home / ".config/scratchpad").mkdir(parents=True)
        (home / ".config/scratchpad/config.toml").write_text(CONFIG)
        self.env = {"HOME": str(home), "PATH": f"{self.programs}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self._relays: list[int] = []

    def start(self, *arguments: str, stdin: int = DEVNULL, stdout: int = PIPE) -> subprocess.Popen[bytes]:
        line = ["scratchpad", *arguments]
        return subprocess.Popen(line, env=self.env, cwd=self.home, stdin=stdin, stdout=stdout, stderr=PIPE)

    def run(self, *arguments: str, body: bytes = b"") -> tuple[int, str, str]:
        process = self.start(*arguments, stdin=PIPE)
        out, err = process.communicate(body, 2 * PATIENCE)
        return process.returncode, out.decode(errors="surrogateescape"), err.decode(errors="surrogateescape")

    def json(self, *arguments: str) -> Any:
        code, out, err = self.run("--json", *arguments)
        if code != 0:
            raise RuntimeError(f"{arguments} ended with {code}: {err}")
        return json.loads(out)

    def new_pad(self, author: str = "worker", title: str = "hello", body: str = "ready") -> str:
        return str(self.json("pad", "create", "--as", author, "--title", title, body)["ref"])

    def detach(self, name: str, pad: str, command: Sequence[str]) -> int:
        options = ["--detach", "--name", name, "--host", "plain", *(["--join", pad, "--as", name] if pad else [])]
        self._relays.append(self.json("exec", *options, "--", *command)["pid"])
        return self._relays[-1]

    def plain_agent(self, name: str, pad: str = "", answers_until: int = 0, manner: str = "reads") -> str:
        """Starts agent.py under a relay. Returns the relay's address, as the agent was given it."""
        script, log = Path(__file__).with_name("agent.py"), self.home / f"{name}.log"
        self.detach(name, pad, [sys.executable, str(script), str(log), manner, name, str(answers_until)])
        return str(until(lambda: self.events(name, "started"), "the agent")[0]["text"])

    def events(self, name: str, event: str) -> list[dict[str, Any]]:
        log = self.home / f"{name}.log"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def _listed_relays(self) -> list[int]:
        # Unlike `Path.glob`, this passes over the folders that ending relays remove meanwhile.
        locks = glob.glob(".*/**/relays/*.lock", root_dir=self.home, recursive=True, include_hidden=True)
        pids = {Path(lock).name.partition("-")[0] for lock in locks}
        return [pid for pid in self._relays if str(pid) in pids]

    def close(self) -> None:
        """Ends the relays that were started here and that the store still lists."""
        for pid in self._listed_relays():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        until(lambda: not self._listed_relays(), "the end")
        self._relays.clear()
