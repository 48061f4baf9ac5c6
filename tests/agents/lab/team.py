"""Scripted models that work through tasks. They know nothing but what their requests have told them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .model import NUDGE, Fail, Model, Run, Say, Step

POINTER = re.compile(r"scratchpad notification '.* — run: (scratchpad pad \w+ (\S+) .*)'")
PROD = re.compile(r"scratchpad notification '(carry on|turn cut short)")
SECTION = re.compile(r"^# (\d+) - (\S+) - (.*?)\s*<!-- (.*?) -->(.*?)(?=^# \d+ - |\Z)", re.M | re.S)


@dataclass
class Section:
    author: str
    title: str
    body: str
    task: int
    status: str
    to: str


@dataclass
class Teammate(Model):
    """Runs what a pointer says, takes in each section once, and then acts until nothing is left to do."""

    name: str = ""
    pad: str = ""
    _commands: list[str] = field(default_factory=list)
    _known: set[str] = field(default_factory=set)

    @property
    def prods(self) -> int:
        """Those in the conversation, refused or not."""
        return len(PROD.findall(self.requests[-1])) if self.requests else 0

    def prompt(self, text: str) -> None:
        super().prompt(text)
        if pointer := POINTER.fullmatch(text.strip()):
            self._commands.append(pointer[1])
            self.pad = pointer[2]

    def next_step(self) -> Step:
        fresh, self._outputs_answered = self.outputs[self._outputs_answered :], len(self.outputs)
        for output in fresh:
            self.take_output(output)
        return Run(self._commands.pop(0)) if self._commands else self.act() or Say("ok")

    def take_output(self, output: str) -> None:
        if name := re.search(r'you are "(.+?)"', output):
            self.name = name[1]
        for number, author, title, header, body in SECTION.findall(output):
            if number not in self._known:
                self._known.add(number)
                keys = dict(re.findall(r"(\w+):\s+([^;]+)", header))
                task, status, to = int(keys.get("task", 0)), keys.get("status", ""), keys.get("to", "")
                self.take_section(Section(author, title, body, task, status, to))

    def take_section(self, section: Section) -> None:
        raise NotImplementedError

    def act(self) -> Step | None:
        raise NotImplementedError

    def post(self, options: str, title: str) -> Run:
        return Run(f"scratchpad pad post {self.pad} {options} --title '{title}' 'See the title.'")


@dataclass
class Task:
    number: int
    title: str
    status: str = "open"
    #: The model has lost sight of it, until it is told to carry on.
    is_forgotten: bool = False


@dataclass
class Worker(Teammate):
    """Reports `wip` and then `done` on each task that it is given."""

    #: Asked before each report. A step that it returns is taken instead, and only a refusal keeps the task in mind.
    mishap: Callable[[Task], Step | None] = lambda _: None
    tasks: dict[int, Task] = field(default_factory=dict)

    def prompt(self, text: str) -> None:
        super().prompt(text)
        # Any line but a nudge tells it to carry on: a prod, or the host's own after a usage limit.
        if not NUDGE.fullmatch(text.strip()):
            for task in self.tasks.values():
                task.is_forgotten = False

    def take_section(self, section: Section) -> None:
        if section.status == "open" and section.to == self.name:
            self.tasks[section.task] = Task(section.task, section.title)
        elif section.status == "open":
            self.tasks.pop(section.task, None)

    def act(self) -> Step | None:
        task = next((task for task in self.tasks.values() if not task.is_forgotten), None)
        if not task:
            return None
        if step := self.mishap(task):
            task.is_forgotten = not isinstance(step, Fail)
            return step
        return self.report(task, "wip" if task.status == "open" else "done")

    def report(self, task: Task, status: str) -> Run:
        task.status = status
        if status != "wip":
            del self.tasks[task.number]
        return self.post(f"--task {task.number} --status {status}", f"Now {status}")


@dataclass
class Lead(Teammate):
    """Opens the brief's jobs, one at a time for each worker, and hands a task over when a notice says so."""

    #: Each worker's jobs that are not opened yet.
    jobs: dict[str, list[str]] = field(default_factory=dict)
    #: Of the tasks that are neither done nor blocked.
    owners: dict[int, str] = field(default_factory=dict)
    held_up: set[int] = field(default_factory=set)
    handed_over: set[int] = field(default_factory=set)
    #: The workers that get nothing until they are said to be back.
    out: set[str] = field(default_factory=set)
    #: Each notice's title, with the number of the turn that read it.
    notices: list[tuple[str, int]] = field(default_factory=list)
    #: For each request of a turn, that turn's number.
    turns: list[int] = field(default_factory=list)
    _opening_for: str = ""

    def next_step(self) -> Step:
        self.turns.append(len(self.prompts))
        return super().next_step()

    def take_output(self, output: str) -> None:
        if opened := re.search(r"^opened: T(\d+)", output, re.M):
            self.owners[int(opened[1])] = self._opening_for
        super().take_output(output)

    def take_section(self, section: Section) -> None:
        for job, worker in re.findall(r"(Job \d+) is for (\w+)", section.body):
            self.jobs.setdefault(worker, []).append(job)
        self.out -= set(re.findall(r"(\w+) is back", section.title))
        if section.status in ("done", "blocked") and self.owners.get(section.task) == section.author:
            del self.owners[section.task]
        if section.author == "scratchpad" and (notice := re.fullmatch(r"(.*) held up by (\w+): (.*)", section.title)):
            self.notices.append((section.title, len(self.prompts)))
            if "will not go on by itself" in section.body:
                tasks = map(int, re.findall(r"T(\d+)", notice[1]))
                self.held_up |= {task for task in tasks if self.owners.get(task) == notice[2]}
                self.out |= set() if notice[3].startswith("idle") else {notice[2]}

    def act(self) -> Step | None:
        self.held_up &= self.owners.keys()
        for worker in (worker for worker in self.jobs if worker not in self.out):
            if task := next((task for task in sorted(self.held_up) if self.owners[task] != worker), None):
                self.held_up.remove(task)
                self.handed_over.add(task)
                self.owners[task] = worker
                return self.post(f"--task {task} --status open --to {worker}", "Handed over")
            if self.jobs[worker] and worker not in self.owners.values():
                self._opening_for = worker
                return self.post(f"--task-open --to {worker}", self.jobs[worker].pop(0))
        return None
