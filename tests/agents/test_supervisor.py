"""Detached agents: wakes, attach, and coming back on the same conversation with the same flags."""

import json
import re
import threading
from collections.abc import Callable
from pathlib import Path

import pytest

from lab import OTHERS, Call, Host, Lab, Run, Say, Terminal, until
from lab.keys import DETACH, ENTER
from lab.terminal import PATIENCE


def detach(lab: Lab, name: str, *arguments: str, restart: str = "never") -> None:
    lab.scratchpad(*lab.exec_arguments(*arguments, options=["--detach", "--name", name, "--restart", restart]))


def attach(lab: Lab, name: str, showing: str = "") -> Terminal:
    terminal = lab.open(["scratchpad", "relay", "attach", name])
    terminal.expect(showing or lab.host.ready)
    lab.await_prompt()
    return terminal


def unattended(lab: Lab, prompt: str) -> list[str]:
    return [*lab.bypass(), *lab.host.prompt_option, prompt]


def await_first_turn(lab: Lab, prompt: str) -> None:
    until(lambda: prompt in lab.model.prompts, "the initial prompt")
    lab.await_prompt()


def change_topic(lab: Lab, terminal: Terminal) -> None:
    terminal.press(lab.host.new_conversation, ENTER)
    until(lambda: not terminal.shows("first-topic"), "a clear screen")
    lab.await_prompt()
    terminal.submit("second-topic")
    await_first_turn(lab, "second-topic")


def assert_resumed(lab: Lab, own: str, other: str) -> None:
    """A wake runs a command that needs the bypass flag, in a conversation that holds `own` alone."""
    lab.model.on_nudge = lambda read, _pad: [Run(f"touch ~/unasked && {read}")]
    lab.wake()
    (lab.home / "unasked").unlink()
    conversation = lab.model.requests[-1]
    assert own in conversation
    assert other not in conversation
    assert (lab.model.prompts.count(own), lab.model.prompts.count(other)) == (1, 1)


def crash(lab: Lab) -> None:
    before = lab.relay()
    lab.kill_agent(before)
    until(lambda: lab.relay()["restarts"] > before["restarts"], "the restart", 0.2)


def test_a_detached_agent_wakes_and_is_approved_through_attach(asking_lab: Lab) -> None:
    lab = asking_lab
    lab.model.on_nudge = lambda read, _pad: [Run(f"touch approved && {read}", escalate=True)]
    detach(lab, "api")
    secret = lab.post()
    until(lambda: re.search(lab.host.permission, lab.scratchpad("relay", "screen", "api")), "the dialog", 0.2)

    terminal = lab.open(["scratchpad", "relay", "attach", "api"])
    terminal.expect(lab.host.permission)
    assert not (lab.workdir / "approved").exists()
    terminal.press(ENTER)
    lab.await_delivery(secret, 0)
    terminal.press(DETACH)
    assert terminal.process.wait(PATIENCE) == 0

    lab.model.on_nudge = lambda _read, _pad: []
    lab.post()
    until(lambda: len(lab.model.nudges) == 2, "a wake after detaching")


@pytest.mark.crowd(2)
def test_restart_crash_and_reboot_come_back_to_that_conversation(asking_lab: Lab) -> None:
    lab, pad = asking_lab, asking_lab.new_pad()
    arguments = unattended(lab, "first-topic")
    command = json.dumps([*lab.command, *arguments])
    (lab.workdir / "team.toml").write_text(
        f'[[agent]]\nname = "api"\ncommand = {command}\nrestart = "on-failure"\nlog = true\n'
        f'pads = [{{ ref = "{pad}", as = "worker" }}]\n'
    )
    lab.scratchpad("up")
    await_first_turn(lab, "first-topic")

    def have_a_later_conversation(name: str) -> None:
        detach(lab, name, *unattended(lab, name))
        await_first_turn(lab, name)
        lab.scratchpad("relay", "stop", name)
        lab.pad = pad

    have_a_later_conversation("second-topic")
    lab.scratchpad("relay", "restart", "api")
    assert_resumed(lab, "first-topic", "second-topic")

    crash(lab)
    assert_resumed(lab, "first-topic", "second-topic")

    have_a_later_conversation("third-topic")
    lab.kill_everything()
    until(lambda: not lab.relays(), "the end of every relay", 0.2)
    lab.scratchpad("up")
    assert_resumed(lab, "first-topic", "third-topic")


def test_a_crash_after_starting_afresh_comes_back_to_the_new_conversation(asking_lab: Lab) -> None:
    lab = asking_lab
    if lab.host.name == "gemini":
        lab.set_up()  # only its hook can name the new conversation
    detach(lab, "api", *unattended(lab, "first-topic"), restart="on-failure")
    await_first_turn(lab, "first-topic")
    terminal = attach(lab, "api")
    change_topic(lab, terminal)

    crash(lab)
    assert_resumed(lab, "second-topic", "first-topic")


@pytest.mark.hosts(*OTHERS)
def test_a_restart_and_a_crash_follow_the_conversation(new_lab: Callable[..., Lab], host: Host) -> None:
    lab = new_lab(host, ask=bool(host.bypass))
    # For opencode, a plain word is the project's folder.
    (lab.workdir / "inner").mkdir()
    folder = ["inner"] if host.table == "opencode" else []
    detach(lab, "api", *unattended(lab, "first-topic"), *folder, restart="on-failure")
    await_first_turn(lab, "first-topic")
    terminal = attach(lab, "api", "first-topic")
    change_topic(lab, terminal)

    crash(lab)
    assert_resumed(lab, "second-topic", "first-topic")
    lab.scratchpad("relay", "restart", "api")
    assert_resumed(lab, "second-topic", "first-topic")
    assert not folder or any(command.endswith("\0inner\0") for command in lab.commands())


def test_an_agent_that_has_said_nothing_restarts(lab: Lab) -> None:
    detach(lab, "api")
    lab.await_prompt()
    lab.scratchpad("relay", "restart", "api")
    lab.wake()


@pytest.mark.hosts("codex")
def test_a_restart_does_not_come_back_to_a_subagent(lab: Lab) -> None:
    spawn = Call("collaboration.spawn_agent", {"task_name": "errand", "message": "side-topic", "fork_turns": "none"})
    lab.model.script["first-topic"] = [spawn, Say("waiting", gate=threading.Event())]
    detach(lab, "api", *unattended(lab, "first-topic"))

    def finished() -> list[Path]:
        return [path for path in lab.home.glob(".codex/sessions/**/*.jsonl") if "task_complete" in path.read_text()]

    until(finished, "the subagent's answer")
    finished()[0].touch()
    lab.scratchpad("relay", "restart", "api")
    lab.wake()
    assert "first-topic" in lab.model.requests[-1]
