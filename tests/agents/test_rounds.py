"""The main job: an agent under `exec`, on its default sandbox and store, is woken, reads and answers."""

import json
import re
from collections.abc import Callable

import pytest

from lab import HOSTS, USUAL, Lab, Run, Step, until
from lab.keys import FOCUS_OUT


@pytest.mark.hosts(*HOSTS)
@pytest.mark.parametrize("away", [False, True], ids=["plain", "modern-unfocused-narrow"])
def test_five_wakes_and_a_draft(lab: Lab, away: bool) -> None:
    lab.model.on_nudge = lambda read, pad: [Run(f"{read} && scratchpad pad post {pad} --as worker --title answer done")]
    terminal = lab.start(join=False, modern=away, columns=60 if away else 100)
    opened = re.search(r"ref: (\S+)", lab.have_run(terminal, "scratchpad pad create --as worker --title hello ready"))
    assert opened
    lab.pad = opened[1]
    if away:
        terminal.write(FOCUS_OUT)
    for _ in range(4):
        lab.wake()

    terminal.paste("half a thought")
    terminal.expect("half a thought")
    secret = lab.post_and_see_it_held()
    terminal.write("\r")
    lab.await_read(secret)

    assert lab.model.typed[1:] == ["half a thought"]
    assert len(lab.model.nudges) == 5
    assert not any("secret" in prompt for prompt in lab.model.prompts)
    assert lab.scratchpad("pad", "read", lab.pad).count("answer") == 5


@pytest.mark.crowd(3)
def test_three_agents_hold_one_conversation(new_lab: Callable[..., Lab]) -> None:
    labs = [new_lab(HOSTS[name]) for name in USUAL]
    names, rounds = list(USUAL), 7
    first = labs[0]
    pad = first.new_pad()

    def take_turns(lab: Lab, successor: str) -> Callable[[str, str], list[Step]]:
        post = f"scratchpad pad post {pad} --as {lab.host.name} --to {successor} --title turn onwards"

        def answer(read: str, _pad: str) -> list[Step]:
            turn = len(lab.model.nudges)
            # Both posts are one command, so the second comes before any other agent can have answered.
            # The first prints to no terminal, where it would linger for Gemini.
            posts = f"{post} >/dev/null 2>&1; {post}" if turn == 1 else post
            return [Run(f"{read} && {posts}" if turn < rounds else read)]

        return answer

    for lab, successor in zip(labs, names[1:] + names[:1], strict=True):
        lab.env["SCRATCHPAD_DIR"], lab.pad = str(first.home / ".scratchpad"), pad
        lab.model.on_nudge = take_turns(lab, successor)
        terminal = lab.open(["scratchpad", *lab.exec_arguments(join=False)])
        terminal.expect(lab.host.ready)
        lab.have_run(terminal, f"scratchpad pad read {pad} --as {lab.host.name}")

    first.scratchpad("pad", "post", pad, "--as", "lead", "--to", names[0], "--title", "start", "go")
    for turn in range(1, rounds + 1):
        for lab in labs:
            until(lambda: len(lab.model.outputs) > turn, f"turn {turn} of {lab.host.name}")  # noqa: B023

    sections = json.loads(first.scratchpad("--json", "pad", "read", pad))["sections"]
    assert [section["author"] for section in sections] == ["worker", "lead", *names * rounds]
    assert all(lab.model.has_read("not_your_turn") for lab in labs)
