"""Programs without a host table wake by a learned prompt mark."""

import sys

import pytest

from lab import Ask, Lab, until
from lab.keys import ESC

REPL = """
import subprocess
from prompt_toolkit import PromptSession
session = PromptSession()
while True:
    subprocess.run(session.prompt("repl> "), shell=True)
"""

NO_TABLE = """
[hosts.{}]
commands = []
prompt = {{ marks = ["no such mark"], column = 12 }}
"""


@pytest.mark.hosts("codex")  # any one lab will do
@pytest.mark.parametrize(
    "program",
    [[sys.executable, "-c", REPL], ["env", "PS1=repl> ", "bash", "--norc"]],
    ids=["prompt_toolkit", "readline"],
)
def test_a_repl(lab: Lab, program: list[str]) -> None:
    terminal = lab.open(["scratchpad", "exec", "--log", "--join", lab.new_pad(), "--as", "worker", "--", *program])
    terminal.expect("repl>")
    lab.post_and_see_it_held()
    terminal.submit("echo hello")
    until(lambda: lab.relay()["nudges"] == 1, "the nudge", 0.2)
    assert (lab.relay()["host"], lab.relay()["learned_mark"]) == (None, "repl> ")
    terminal.expect(f"\nnew activity — run: scratchpad pad read {lab.pad}")


@pytest.mark.hosts("codex")
def test_a_shell_draft_below_a_blank_first_row(lab: Lab) -> None:
    shell = ["env", "PS1=repl> ", "bash", "--norc"]
    terminal = lab.open(["scratchpad", "exec", "--log", "--join", lab.new_pad(), "--as", "worker", "--", *shell])
    terminal.expect("repl>")
    terminal.submit("true")
    until(lambda: lab.relay()["learned_mark"], "the mark", 0.2)
    terminal.press("\x16\n", "touch drafted", "\x01")
    lab.post_and_see_it_held()
    assert "a draft may be" in lab.relay()["held"]
    assert not (lab.workdir / "drafted").exists()


def test_a_real_agent_without_its_table(lab: Lab) -> None:
    lab.configure(NO_TABLE.format(lab.host.name))
    terminal = lab.start(showing=lab.host.ready)
    secret = lab.post_and_see_it_held()
    lab.have_run(terminal, f"scratchpad pad join {lab.pad} --as worker")
    lab.await_read(secret)
    assert lab.relay()["host"] is None
    assert lab.relay()["learned_mark"]

    if lab.host.name != "codex":
        lab.await_prompt()
        lab.model.script["go ahead"] = [Ask("Which colour?", () if lab.host.name == "gemini" else ("Red", "Blue"))]
        terminal.submit("go ahead")
        terminal.expect("Which colour")
        secret = lab.post_and_see_it_held()
        terminal.press(ESC)
        lab.await_read(secret)
