"""Agents that are not built in, whose box repeats its mark on every row and whose spinner is below the box."""

import threading

import pytest

from lab import Run, until
from lab.copilot import Copilot
from lab.keys import ENTER, ESC
from lab.opencode import Opencode

#: For the box of a session. It has no busy signal.
OPENCODE_TABLE = """
[hosts.mine]
commands = ["opencode"]
prompt = { marks = ["  ┃"], column = 5, cursor = "visible", box = "band" }
"""
#: As `probe` prints it, less the colour.
COPILOT_TABLE = """
[hosts.mine]
commands = ["copilot"]
prompt = { marks = ["┃ "], column = 2, cursor = "visible" }
"""
CASES = pytest.mark.parametrize(
    ("agent", "table"),
    [(Copilot(), ""), (Copilot(), COPILOT_TABLE), (Opencode(), OPENCODE_TABLE)],
    ids=["copilot-learned", "copilot-table", "opencode-table"],
)


def in_a_session(lab, table):
    lab.configure(table)
    lab.model.on_nudge = lambda _read, _pad: []
    terminal = lab.start(modern=True, showing=lab.host.ready)
    until(lambda: lab.relay()["agent"] != "working", "the start", 0.2)
    terminal.submit("hello there")
    until(lambda: lab.model.prompts, "the first turn")
    lab.await_prompt()
    return terminal


@CASES
def test_a_draft_with_a_blank_last_row_is_kept(new_lab, agent, table):
    lab = new_lab(agent)
    terminal = in_a_session(lab, table)
    terminal.press("first line", "\n")
    lab.post_and_see_it_held()
    terminal.press(ENTER)
    until(lambda: lab.model.nudges, "the nudge")
    assert lab.model.typed == ["hello there", "first line"]


@CASES
def test_a_turn_and_the_dialog_that_ends_it_are_not_typed_at(new_lab, agent, table):
    lab, finish = new_lab(agent, ask=True), threading.Event()
    terminal = in_a_session(lab, table)
    lab.model.script["go ahead"] = [Run("touch approved", gate=finish)]
    terminal.submit("go ahead")
    until(lambda: "go ahead" in lab.model.prompts, "the turn")
    lab.post_and_see_it_held()
    finish.set()
    terminal.expect(agent.permission)
    lab.post_and_see_it_held()
    terminal.press(ESC)
    until(lambda: lab.model.nudges, "the nudge")
    assert not (lab.workdir / "approved").exists()
