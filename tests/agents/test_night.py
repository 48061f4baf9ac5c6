"""Four detached agents work through twenty tasks, while everything that supervision deals with happens to them.

NIGHT_SEED decides which worker each fault strikes, in which job, and before which report.
"""

import json
import os
import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

import pytest

from lab import HOSTS, Fail, Lab, Run, Say, Step, until
from lab.model import NUDGE
from lab.team import Lead, Task, Worker

SEED = int(os.environ.get("NIGHT_SEED", 1))
JOBS = 20
#: Seconds. Well above the time that an agent takes to start on a loaded machine.
STALL = 20
WORKERS = ("claude", "codex", "gemini")


@dataclass
class Fault:
    name: str
    step: Callable[[Worker, Task], Step]
    #: The fewest and the most prods that it may cost.
    prods: tuple[int, int]
    #: Patterns for the opener's notice and the operator's alert. Empty if they must not be told.
    notice: str = ""
    alert: str = ""
    #: The workers whose hosts end a turn on it within seconds.
    workers: tuple[str, ...] = WORKERS
    is_fatal: bool = False
    #: The command with which the operator mends it, once told.
    mend: str = ""
    #: How often it is still to strike.
    strikes: int = 1

    worker: str = ""
    job: str = ""
    status: str = ""
    #: From here on, what the night recorded. The task is 0 until the fault strikes.
    task: int = 0
    prodded: int = 0
    #: The requests of the turns that its prods began.
    requests: int = 0


def hang(*_: object) -> Step:
    return Say("Half way there", gate=threading.Event())


def faults() -> list[Fault]:
    """One for each outcome of each row. Mending a fault may cost one more prod, for the turn that it cut short."""
    quick = ("claude", "codex")
    return [
        Fault("stall", lambda *_: Say("Later."), (1, 1)),
        Fault("lasting stall", lambda *_: Say("No."), (2, 2), "idle, prodded twice", "stopped short", strikes=3),
        Fault("blocked", lambda worker, task: worker.report(task, "blocked"), (0, 0)),
        Fault("overload", lambda *_: Fail("overloaded", is_brief=True), (1, 1), workers=quick),
        Fault(
            "lasting overload",
            lambda *_: Fail("overloaded"),
            (5, 6),
            "failed: server error",
            "failed: server error",
            workers=quick,
            mend="relay release {}",
        ),
        Fault(
            "usage limit",
            lambda *_: Fail("usage_limit", resets_at=int(time.time()) + 10),
            (1, 1),
            r"limited until \d\d:\d\d",
            r"limited until \d\d:\d\d",
            workers=("codex",),
        ),
        Fault(
            "login error",
            lambda *_: Fail("auth"),
            (1, 1),
            "failed: login",
            "failed: login",
            workers=("codex", "gemini"),
            mend="relay release {}",
        ),
        Fault("crash", hang, (1, 1), is_fatal=True),
        Fault("exit", hang, (1, 1), "exited: SIGKILL", "exited: SIGKILL", is_fatal=True, mend="up"),
        Fault(
            "dialog",
            lambda *_: Run("touch approved", escalate=True),
            (1, 1),
            "at a dialog",
            "at a dialog, and nobody is attached",
            mend="relay restart {}",
        ),
    ]


@dataclass
class Victim(Worker):
    """A worker that meets its faults, and charges the latest with the prods that follow."""

    faults: list[Fault] = field(default_factory=list)
    latest: Fault | None = None
    _is_prodded: bool = False

    def __post_init__(self) -> None:
        self.mishap = self.strike

    def strike(self, task: Task) -> Step | None:
        for fault in self.faults:
            if (fault.job, fault.status) == (task.title, task.status) and fault.strikes:
                self.latest, fault.task, fault.strikes = fault, task.number, fault.strikes - 1
                return fault.step(self, task)
        return None

    def prompt(self, text: str) -> None:
        super().prompt(text)
        self._is_prodded &= not NUDGE.fullmatch(text.strip())

    def answer(self, conversation: object, record: Callable[[], None]) -> Step:
        fault, before = self.latest, self.prods
        step = super().answer(conversation, record)
        self._is_prodded |= self.prods > before
        if fault and self._is_prodded:
            fault.prodded += max(self.prods - before, 0)
            fault.requests += 1
        return step


class Night:
    def __init__(self, new_lab: Callable[..., Lab]):
        self.jobs = {f"Job {number + 1}": WORKERS[number % len(WORKERS)] for number in range(JOBS)}
        self.faults = faults()
        self.unrestarted = self.place_faults(random.Random(SEED))
        self.lead = Lead()
        self.workers = {name: Victim(faults=[it for it in self.faults if it.worker == name]) for name in WORKERS}
        self.lab = new_lab(HOSTS["codex"], ask=True, model=self.workers["codex"])
        self.is_over = threading.Event()

    def place_faults(self, chance: random.Random) -> str:
        """Returns the worker that is not restarted, so that its crash is an exit."""
        unrestarted, free = chance.choice(WORKERS), dict(self.jobs)
        fatal = {"exit": {unrestarted}, "crash": set(WORKERS) - {unrestarted}}
        for fault in sorted(self.faults, key=lambda fault: len(fatal.get(fault.name, fault.workers))):
            allowed = fatal.get(fault.name, fault.workers)
            fault.job = chance.choice([job for job, worker in free.items() if worker in allowed])
            fault.worker, fault.status = free.pop(fault.job), chance.choice(["open", "wip"])
        return unrestarted

    def start(self) -> None:
        lab = self.lab
        for name in ("claude", "gemini"):
            lab.install(HOSTS[name], self.workers[name], ask=True)
            lab.scratchpad("setup", name)
        lab.set_up()
        lab.supervise(stall=f"{STALL}s", backoff="500ms")
        created = lab.scratchpad("--json", "pad", "create", "--as", "operator", "--title", "Night", "Jobs follow.")
        lab.pad = json.loads(created)["ref"]
        entries = {"lead": ("claude", f'environment.ANTHROPIC_BASE_URL = "{lab.serve(HOSTS["claude"], self.lead)}"')}
        entries |= {name: (name, "" if name == self.unrestarted else 'restart = "on-failure"') for name in WORKERS}
        (lab.workdir / "team.toml").write_text(
            "".join(
                f'[[agent]]\nname = "{name}"\ncommand = {json.dumps(HOSTS[host].command())}\nlog = true\n'
                f'pads = [{{ ref = "{lab.pad}" }}]\n{more}\n'
                for name, (host, more) in entries.items()
            )
        )
        lab.scratchpad("up")
        until(self.is_at_rest, "the team coming to rest", 0.5)
        self.tell_lead("evening", "The jobs", "\n".join(f"{job} is for {name}." for job, name in self.jobs.items()))

    def tell_lead(self, author: str, title: str, body: str) -> None:
        self.lab.scratchpad("pad", "post", self.lab.pad, "--as", author, "--to", "lead", "--title", title, body)

    def is_at_rest(self) -> bool:
        states = [(it["agent"], it["wake_pending"], it["watching"][0]["unread"]) for it in self.lab.relays()]
        return states == [("at_prompt", False, [])] * 4

    def calls(self) -> int:
        return sum(model.calls for model in (self.lead, *self.workers.values()))

    def await_while_busy(self, done: Callable[[], object], what: str) -> None:
        """Patience starts afresh with each model request."""
        while not done():
            before = self.calls()
            until(lambda before=before: self.is_over.is_set() or done() or self.calls() > before, what, 0.2)
            assert not self.is_over.is_set(), "another fault has gone wrong"
            assert before < 40 * JOBS, "the team does not stop asking its models"

    def notices(self, fault: Fault, cause: str = ".*") -> list[tuple[str, int]]:
        """Those that the lead has read."""
        pattern = rf".*\bT{fault.task}\b.* held up by {fault.worker}: {cause}"
        return [notice for notice in self.lead.notices if re.fullmatch(pattern, notice[0])]

    def alerts(self, fault: Fault, text: str) -> list[str]:
        # The task of an agent at a dialog is handed over before the operator is told.
        task = "" if fault.name == "dialog" else rf"it owns .*\bT{fault.task}\b"
        return [line for line in self.lab.alerts() if re.match(f"scratchpad {fault.worker}: .*{text}.*{task}", line)]

    def attend(self, fault: Fault) -> None:
        """Does the part of a fault that no model can, and what the operator does when told."""
        lab, name = self.lab, fault.worker
        self.await_while_busy(lambda: fault.task, f"the {fault.name}")
        if fault.is_fatal:
            until(lambda: lab.relay_named(name)["agent"] == "working", "the turn showing", 0.2)
            lab.kill_agent(lab.relay_named(name))
        if fault.notice:
            self.await_while_busy(lambda: self.notices(fault, fault.notice), f"the notice of the {fault.name}")
            self.await_while_busy(lambda: self.alerts(fault, fault.alert), f"the alert about the {fault.name}")
        if fault.name == "dialog":
            assert re.search(HOSTS[name].permission, lab.scratchpad("relay", "screen", name))
        if fault.mend:
            assert fault.prodded == (5 if fault.name == "lasting overload" else 0), fault
            self.workers[name].outage = None
            lab.scratchpad(*fault.mend.format(name).split())
            until(lambda: lab.relay_named(name)["agent"] == "at_prompt", f"{name} being back", 0.2)
            self.tell_lead(f"night-{fault.task}", f"{name} is back", "Give it work again.")

    def work(self) -> None:
        with ThreadPoolExecutor(len(self.faults)) as pool:
            ended, _ = wait([pool.submit(self.attend, fault) for fault in self.faults], return_when=FIRST_EXCEPTION)
            if failures := [failure for future in ended if (failure := future.exception())]:
                self.is_over.set()
                raise failures[0]
        self.await_while_busy(lambda: not self.lead.owners and not any(self.lead.jobs.values()), "the last task")
        until(self.is_at_rest, "the team coming to rest", 0.5)

    def costs(self) -> str:
        """Whole turns are counted, so the figures include the rest of the task and whatever else the lead did."""
        rows = [
            f"seed {SEED}: {self.calls()} model requests in all",
            "fault             worker  prods  worker's  lead's",
        ]
        for fault in self.faults:
            turns = {turn for _, turn in self.notices(fault, fault.notice)}
            leads = sum(turn in turns for turn in self.lead.turns)
            rows.append(f"{fault.name:18}{fault.worker:8}{fault.prodded:5}{fault.requests:10}{leads:8}")
        return "\n".join(rows)


@pytest.mark.crowd(4)
def test_a_team_gets_through_the_night(new_lab: Callable[..., Lab], request: pytest.FixtureRequest) -> None:
    night = Night(new_lab)
    lab, faults = night.lab, {fault.name: fault for fault in night.faults}
    request.addfinalizer(lambda: request.node.user_properties.append(("summary", night.costs())))
    night.start()
    night.work()

    calls, lines = night.calls(), lab.log().count("staging")
    until(lambda: any("every agent on its pads is at rest" in alert for alert in lab.alerts()), "the standstill alert")
    time.sleep(STALL)
    assert (night.calls(), lab.log().count("staging")) == (calls, lines)

    tasks = {task["task"]: task for task in lab.tasks()}
    assert sorted(task["title"] for task in tasks.values()) == sorted(night.jobs)
    unfinished = {number: task["status"] for number, task in tasks.items() if task["status"] != "done"}
    assert unfinished == {faults["blocked"].task: "blocked"}
    assert not (lab.workdir / "approved").exists()

    for fault in night.faults:
        assert not fault.strikes, fault
        assert fault.prods[0] <= fault.prodded <= fault.prods[1], fault
        if fault.notice:
            assert (len(night.notices(fault, fault.notice)), len(night.alerts(fault, fault.alert))) == (1, 1), fault
        if not fault.notice and fault.name != "blocked":
            assert not night.notices(fault), fault
        if not fault.mend:
            assert (fault.task in night.lead.handed_over) == (fault.name == "lasting stall"), fault
    assert len(lab.alerts()) == sum(bool(fault.alert) for fault in night.faults) + 1, lab.alerts()
    assert night.lead.prods == 0
    for name, worker in night.workers.items():
        assert worker.prods == sum(fault.prodded for fault in worker.faults), name
    assert lab.relay_named(faults["crash"].worker)["restarts"] >= 1
