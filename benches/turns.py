"""The real agents: a turn's end to the model's next request, for a message that came during the turn. Beside hcom."""

import shlex
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from common import Table, ms
from kit import Machine
from lab import HOSTS, Host, Lab, Model, Say, Step, Terminal, until

SAMPLES = 21


@dataclass
class PausingModel(Model):
    """Pauses before the last word of one answer, whatever the tool under test has added to the prompt."""

    pause: threading.Event | None = None
    asked_at: float = 0.0

    def answer(self, conversation: object, record: Callable[[], None]) -> Step:
        asked_at, pause, self.pause = time.monotonic(), self.pause, None
        step = super().answer(conversation, record)
        self.asked_at = self.asked_at or asked_at
        return Say("all done", gate=pause) if pause else step


@dataclass
class Contender:
    model: PausingModel
    terminal: Terminal
    send: Callable[[], object]

    def sample(self, number: int) -> float:
        finish = self.model.pause = threading.Event()
        self.terminal.submit(f"turn {number} now")
        until(lambda: self.model.pause is None, "the turn")
        time.sleep(1)
        self.send()
        time.sleep(0.5)
        self.model.asked_at, ended_at = 0.0, time.monotonic()
        finish.set()
        time.sleep(2)
        until(lambda: self.model.asked_at, "the next request")
        return (self.model.asked_at - ended_at) * 1e3


def under_scratchpad(lab: Lab, model: PausingModel) -> Contender:
    return Contender(model, lab.start(), lab.post)


def under_hcom(lab: Lab, model: PausingModel) -> Contender:
    (lab.root / "bin/hcom").symlink_to(shutil.which("hcom") or "hcom")
    program = lab.root / "bin" / lab.host.name
    program.write_text(f'#!/bin/sh\nexec {shlex.join(lab.command)} "$@"\n')
    program.chmod(0o755)
    # A fresh stamp stops hcom from checking for updates.
    (lab.home / ".hcom/.tmp/flags").mkdir(parents=True)
    (lab.home / ".hcom/.tmp/flags/update_check").touch()
    terminal = lab.open(["hcom", lab.host.name, "--run-here"])
    terminal.expect(lab.host.ready)

    def hcom(*arguments: str) -> str:
        return subprocess.check_output(["hcom", *arguments], env=lab.env, cwd=lab.workdir, text=True)

    until(lambda: "listening" in hcom("list"), "hcom's agent", 0.5)
    return Contender(model, terminal, lambda: hcom("send", "--from", "lead", "--", "news"))


def compare(host: Host) -> list[str]:
    with ExitStack() as cleanup:
        contenders = []
        for start in (under_scratchpad, under_hcom):
            model = PausingModel()
            lab = Lab(host, model=model)
            cleanup.callback(lab.close)
            contenders.append(start(lab, model))
        rounds = [[contender.sample(number) for contender in contenders] for number in range(SAMPLES)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return [host.name, ms(ours), ms(theirs), f"{theirs / ours:.2f}"]


def tables(_machine: Machine, _seed: int) -> Iterator[Table]:
    columns = ["Agent", "scratchpad, ms", "hcom, ms", "hcom's time over ours"]
    yield Table("From a turn's end to the next request", columns, [compare(HOSTS[name]) for name in ("claude", "pi")])
