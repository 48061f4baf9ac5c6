"""Real agents that their table does not describe: one that has none, and one whose version has outgrown it."""

import pytest

from lab import Lab, until
from lab.keys import ENTER, ESC

OUTDATED_TABLE = """
[hosts.{}]
prompt = {{ marks = ["no such mark"], column = 12 }}
"""


@pytest.mark.hosts("opencode")
def test_a_start_screen_is_outlived_and_shell_mode_is_held(lab: Lab) -> None:
    lab.configure(OUTDATED_TABLE.format(lab.host.table) + "commands = []\n")
    terminal = lab.start(showing=lab.host.ready)
    until(lambda: lab.relay()["agent"] != "working", "the start", 0.2)
    terminal.submit("hello there")
    until(lambda: lab.relay()["learned_mark"], "the mark", 0.2)
    terminal.press("!")
    terminal.expect("Shell")
    secret = lab.post_and_see_it_held()
    terminal.press(ESC)
    lab.await_read(secret)
    assert lab.model.typed == ["hello there"]


@pytest.mark.hosts("copilot")
def test_a_table_that_does_not_fit_is_told_after_the_trust_question_and_not_at_it(new_lab, host) -> None:
    lab = new_lab(host, trusted=False)
    lab.configure(OUTDATED_TABLE.format(host.table))
    terminal = lab.start(showing=host.trust)
    until(lambda: lab.relay()["agent"] == "waiting", "the question", 0.2)
    assert lab.relay()["alerts"] == []
    terminal.press(ENTER)
    until(lambda: lab.relay()["alerts"] == ["table_misfit"], "the alert", 0.2)
