"""`setup`, on agents that ask before a command."""

import threading

import pytest

from lab import Call, Lab, Run, until
from lab.keys import ESC


def test_a_wake_leads_to_a_read_and_a_post_with_no_dialog_and_exec_still_asks(asking_lab: Lab) -> None:
    lab = asking_lab
    lab.set_up()
    lab.model.on_nudge = lambda read, pad: [
        Run("scratchpad notification 'new activity'", escalate=True),
        Run("scratchpad inbox --as worker", escalate=True),
        Run(read, escalate=True),
        Run(f"scratchpad pad post {pad} --as worker --title answer 'one `line` -> done'", escalate=True),
        Run("scratchpad pad create --as worker --title long - <<'EOF'\nfirst\n\nsecond\nEOF"),
    ]
    terminal = lab.start()
    lab.wake()
    until(lambda: len(lab.model.outputs) == 5, "all five commands")
    assert "one `line` -> done" in lab.scratchpad("pad", "read", lab.pad)
    assert "ref: " in lab.model.outputs[-1]
    listed = "scratchpad/SKILL.md" if lab.host.name == "codex" else "Talk to other coding agents"
    assert listed in lab.model.offered, "the model was not offered the skill"

    for number, command in enumerate(
        [
            "scratchpad exec -- touch approved",
            f"scratchpad pad read {lab.pad}; touch approved",
            f"scratchpad pad post {lab.pad} --as worker --title t body > ~/approved",
            f"scratchpad pad post {lab.pad} --as worker --title t - <<'EOF' > ~/approved\nbody\nEOF",
        ]
    ):
        lab.await_prompt()
        lab.model.script[f"try {number} now"] = [Run(command, escalate=True)]
        terminal.submit(f"try {number} now")
        terminal.expect(lab.host.permission)
        terminal.press(ESC)
    assert not list(lab.root.glob("*/approved"))


def test_a_long_turn_hears_once_between_tool_calls(asking_lab: Lab) -> None:
    lab, posted = asking_lab, threading.Event()
    lab.configure('timings.mid_turn = "1h"')
    lab.set_up()
    lab.model.script["go ahead"] = [Run("echo one"), Run("echo two", gate=posted), Run("echo three"), Run("echo four")]
    terminal = lab.start()
    terminal.submit("go ahead")
    until(lambda: lab.model.outputs, "the first tool call")
    secret = lab.post()
    posted.set()
    lab.await_read(secret)

    pointer = f"run: scratchpad pad read {lab.pad} --since 1"
    assert [request.count(pointer) for request in lab.model.requests[:5]] == [0, 0, 1, 1, 1]


@pytest.mark.hosts("claude", "gemini")
def test_loading_the_skill_needs_no_dialog(asking_lab: Lab) -> None:
    lab = asking_lab
    lab.set_up()
    load = Call("Skill", {"skill": "scratchpad"}) if lab.host.name == "claude" else None
    lab.model.script["go ahead"] = [load or Call("activate_skill", {"name": "scratchpad"})]
    lab.start().submit("go ahead")
    until(lambda: any("Talking through scratchpad" in request for request in lab.model.requests), "the skill's text")
