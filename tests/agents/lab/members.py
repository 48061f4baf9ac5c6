"""One scripted model for a whole team. It keeps no state: each step follows from the request that asks for it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .model import Model, Run, Say, Step
from .team import SECTION

READ = re.compile(r"scratchpad notification 'new activity — run: (scratchpad pad read \S+ --since \d+)'")
#: A read says this on stderr, and Codex merges that with stdout in the order in which it gets to each.
REMARK = re.compile(r'you are "\S+" in this pad.*\n')


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


@dataclass
class Knowledge:
    """All that one conversation holds."""

    text: str

    def fact(self, pattern: str) -> str:
        return found[1] if (found := re.search(pattern, self.text)) else ""

    def tasks(self, status: str) -> list[tuple[str, str, str, str]]:
        """The number, author, addressee and body of each task event with this status."""
        events = []
        for _, author, _, header, body in SECTION.findall(self.text):
            keys = dict(re.findall(r"(\w+):\s+([^;]+)", header))
            if keys.get("status") == status:
                events.append((keys["task"], author, keys.get("to", ""), body.strip().split("\n")[0]))
        return sorted(set(events))

    def commands(self) -> Iterator[str]:
        """Everything that it should have run by now, in order."""
        yield from READ.findall(self.text)
        name, pad = self.fact(r'You are "(\S+)" in a team'), self.fact(r"Pads: (\S+)")
        post = f"scratchpad pad post {pad}"
        if name == "lead":
            yield from self.lead(post)
        for task, _, _, body in (event for event in self.tasks("open") if event[2] == name):
            yield from self.review(post, task, body) if name == "reviewer" else self.build(post, task, body)

    def lead(self, post: str) -> Iterator[str]:
        if not (feature := self.fact(r"Add (\w+) export")):
            return
        builders = [name for name in self.fact(r"Teammates: (.*)").split(", ") if name != "reviewer"]
        for builder, part in zip(builders, ("reader", "writer"), strict=True):
            yield f"{post} --task-open --to {builder} --title Build 'Write {feature}-{part}'"
        done = {author: body for _, author, _, body in self.tasks("done")}
        if all(builder in done for builder in builders):
            yield f"{post} --task-open --to reviewer --title Review '{' '.join(done[name] for name in builders)}'"
        if "reviewer" in done:
            yield f"{post} --to operator --title Ready '{done['reviewer']}'"

    def build(self, post: str, task: str, body: str) -> Iterator[str]:
        file = body.split()[-1]
        yield f"echo code >{file} && git add {file} && git commit -m Build"
        if branch := self.fact(r"\[(\S+) [0-9a-f]+\] Build"):
            yield f"{post} --task {task} --status done --title Built {branch}"

    def review(self, post: str, task: str, branches: str) -> Iterator[str]:
        yield f"git show --format= --stat {branches}"
        if files := sorted(set(re.findall(r"(\S+) +\| 1 \+", self.text))):
            yield f"{post} --task {task} --status done --title Reviewed 'Approved: {' '.join(files)}'"


class Members(Model):
    def answer(self, conversation: object, record: Callable[[], None]) -> Step:
        known = Knowledge(REMARK.sub("", "\n".join(texts_in(conversation))))
        self.requests.append(known.text)
        # A nudge quotes its read, and does not count as having run it.
        ran = READ.sub("", known.text)
        return next((Run(command) for command in known.commands() if not has_run(command, ran)), Say("ok"))


def has_run(command: str, text: str) -> bool:
    """A call holds its command as a text of its own, or inside JSON."""
    return f"\n{command}\n" in f"{text}\n" or f'"{command}"' in text
