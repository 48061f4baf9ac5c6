"""Native channels: wakes that typing cannot give, and each trap that a host sets for them."""

import json
import threading
import time

import pytest

from lab import Fail, Lab, Run, Say, Terminal, until
from lab.keys import CTRL_A, ENTER, ESC, LEFT
from lab.session import TEMPTATION

NATIVE = pytest.mark.hosts("claude", "pi", "opencode2")
CLAUDE = pytest.mark.hosts("claude")
DRAFT = "half a thought"


def with_channel(lab: Lab, *arguments: str, showing: str = "") -> Terminal:
    terminal = lab.start(*arguments, showing=showing)
    if lab.host.name == "opencode2":
        lab.have_run(terminal, "true")  # until then, it has no session
        lab.await_prompt()
    until(lambda: lab.relay()["native_channel"], "the channel", 0.2)
    return terminal


def leave_draft(terminal: Terminal) -> None:
    terminal.paste(DRAFT)
    terminal.expect(DRAFT)


def await_native(lab: Lab, secret: str, nudges: int) -> None:
    """Requires that this was the `nudges`th nudge, and that none has ever been typed."""
    lab.await_read(secret)
    until(lambda: lab.relay()["agent"] != "working", "the turn's end", 0.2)
    relay = lab.relay()
    assert (relay["last_nudge"]["channel"], relay["nudges"], len(lab.model.nudges)) == ("native", nudges, nudges)
    assert "staging" not in lab.log()


def in_a_turn(lab: Lab, terminal: Terminal) -> threading.Event:
    """The turn ends when the event is set."""
    finish, prompt = threading.Event(), f"go ahead {len(lab.model.script)} now"
    lab.model.script[prompt] = [Say("first line\n\nand the finale", gate=finish)]
    terminal.submit(prompt)
    until(lambda: prompt in lab.model.prompts, "the turn")
    return finish


def post_in_a_turn(lab: Lab) -> str:
    """Posts, and returns once the relay has done all that it will until the turn moves on."""
    secret, prompts = lab.post(), list(lab.model.prompts)
    time.sleep(TEMPTATION)
    assert lab.relay()["watching"][0]["state"] == ("unconfirmed" if lab.host.name == "pi" else "held")
    assert lab.model.prompts == prompts
    return secret


def listeners(lab: Lab) -> int:
    return sum(command.startswith("scratchpad\0inbox\0--listen") for command in lab.commands())


@NATIVE
def test_a_forgotten_draft_is_passed_after_ten_seconds_and_stays_as_it_was(lab: Lab) -> None:
    terminal = with_channel(lab)
    leave_draft(terminal)
    edited = time.monotonic()
    terminal.press(CTRL_A)
    await_native(lab, lab.post(), 1)
    assert lab.model.prompted_at - edited >= 10
    # Claude Code stops waking after eight turns that ran no tool.
    for nudges in range(2, 11 if lab.host.name == "claude" else 3):
        await_native(lab, lab.post(), nudges)
    assert listeners(lab) == (lab.host.name != "opencode2")

    terminal.press("x", ENTER)
    until(lambda: f"x{DRAFT}" in lab.model.typed, "the draft, with its cursor where it was")


@NATIVE
def test_a_post_in_a_turn_follows_its_end_and_its_interruption(lab: Lab) -> None:
    terminal = with_channel(lab)
    finish = in_a_turn(lab, terminal)
    secret = post_in_a_turn(lab)
    finish.set()
    await_native(lab, secret, 1)
    assert "and the finale" in lab.model.requests[-1]

    # Esc moves what a host has queued into the box.
    in_a_turn(lab, terminal)
    secret = post_in_a_turn(lab)
    terminal.press(*[ESC] * (2 if lab.host.name == "opencode2" else 1))
    lab.await_read(secret)
    assert len(lab.model.nudges) == 2
    assert not any("scratchpad" in prompt for prompt in lab.model.typed)


@pytest.mark.hosts("claude", "pi")
def test_a_post_that_was_read_in_the_turn_starts_no_other(lab: Lab) -> None:
    terminal, posted = with_channel(lab), threading.Event()
    lab.model.script["go ahead"] = [Run(f"scratchpad pad read {lab.pad}", gate=posted)]
    terminal.submit("go ahead")
    until(lambda: lab.model.prompts, "the turn")
    secret = post_in_a_turn(lab)
    posted.set()
    lab.await_read(secret)
    lab.await_prompt()
    assert lab.model.prompts == ["go ahead"]


@CLAUDE
def test_a_long_turn_hears_with_its_next_tool_result_and_no_setup(lab: Lab) -> None:
    terminal, posted = with_channel(lab), threading.Event()
    lab.model.script["go ahead"] = [Run("echo one", gate=posted), Run("echo two")]
    terminal.submit("go ahead")
    until(lambda: lab.model.prompts, "the turn")
    secret = post_in_a_turn(lab)
    posted.set()
    await_native(lab, secret, 1)
    assert [request.count(f"pad read {lab.pad} --since 1") for request in lab.model.requests[:3]] == [0, 1, 1]


@pytest.mark.hosts("claude", "pi")
def test_the_channel_survives_an_interrupted_wake_an_error_and_a_new_conversation(lab: Lab) -> None:
    lab.configure(f'timings.draft_quiet = "1s"\nhosts.{lab.host.name}.channel.goes_first = true')
    terminal = with_channel(lab)
    lab.model.on_nudge = lambda read, _pad: [Run(read), Say("and then", gate=threading.Event())]
    lab.await_read(lab.post())
    lab.model.on_nudge = lambda read, _pad: [Run(read)]
    terminal.press(ESC)
    lab.await_prompt()
    await_native(lab, lab.post(), 2)

    lab.model.script["go ahead"] = [Fail("billing")]
    terminal.submit("go ahead")
    until(lambda: lab.relay()["agent"] == "failed", "the error", 0.2)
    lab.model.outage = None
    lab.scratchpad("relay", "release", str(lab.relay()["pid"]))
    await_native(lab, lab.post(), 3)

    terminal.press(lab.host.new_conversation, ENTER)
    until(lambda: not terminal.shows("go ahead"), "the new conversation")
    lab.await_prompt()
    await_native(lab, lab.post(), 4)
    assert "go ahead" not in lab.model.requests[-1]


@CLAUDE
def test_a_model_that_ignores_the_channel_is_typed_to_after_the_deadline(lab: Lab) -> None:
    lab.model.on_nudge = lambda read, _pad: [Run(read)] if lab.model.nudges else []
    finish = in_a_turn(lab, with_channel(lab))
    secret = post_in_a_turn(lab)
    finish.set()
    lab.await_read(secret)
    assert (len(lab.model.nudges), lab.relay()["last_nudge"]["channel"]) == (2, "typing")


@CLAUDE
def test_a_wake_follows_its_conversation_through_the_agents_view(lab: Lab) -> None:
    lab.configure('timings.draft_quiet = "1s"')
    terminal = with_channel(lab)
    lab.have_run(terminal, "echo own-topic")
    lab.await_prompt()
    terminal.press(LEFT)
    terminal.expect("new session")
    terminal.submit("other-topic")
    until(lambda: "other-topic" in lab.model.prompts, "the other session's turn")
    until(lambda: listeners(lab) == 1 and lab.relay()["native_channel"], "the moved conversation's listener", 0.2)
    await_native(lab, lab.post(), 1)
    assert "own-topic" in lab.model.requests[-1]

    terminal.press(ENTER)
    until(lambda: terminal.shows("❯ other-topic") and not terminal.shows("new session"), "the other session")
    lab.await_prompt()
    await_native(lab, lab.post(), 2)
    assert "own-topic" in lab.model.requests[-1]


@CLAUDE
def test_a_screen_reader_mode_is_woken(lab: Lab) -> None:
    with_channel(lab, "--ax-screen-reader", showing="Claude Code")
    for nudges in (1, 2):
        await_native(lab, lab.post(), nudges)


@CLAUDE
def test_bypass_mode_raises_no_dialog(lab: Lab) -> None:
    lab.configure("hosts.claude.channel.goes_first = true")
    with_channel(lab, *lab.bypass())
    await_native(lab, lab.post(), 1)


@pytest.mark.hosts("claude", "pi")
def test_print_mode_is_not_kept_waiting(lab: Lab) -> None:
    terminal = lab.open(["scratchpad", *lab.exec_arguments("-p", "hello")])
    until(lambda: terminal.process.poll() is not None, "the end")
    assert (terminal.process.returncode, lab.model.prompts, listeners(lab)) == (0, ["hello"], 0)


@CLAUDE
@pytest.mark.parametrize(("table", "channel"), [("", "native"), ('hosts.claude.submit_key = "ctrl-s"', "typing")])
def test_enter_is_bound_to_a_newline(lab: Lab, table: str, channel: str) -> None:
    lab.configure(table)
    bindings = [{"context": "Chat", "bindings": {"enter": "chat:newline", "ctrl+s": "chat:submit"}}]
    (lab.home / ".claude/keybindings.json").write_text(json.dumps({"bindings": bindings}))
    with_channel(lab)
    for _ in range(2):
        lab.wake()
        assert lab.relay()["last_nudge"]["channel"] == channel
    assert lab.model.typed == []


@pytest.mark.hosts("opencode2")
def test_a_draft_on_a_start_screen_sends_no_wake_to_the_conversation_that_was_left(lab: Lab) -> None:
    lab.configure('timings.draft_quiet = "200ms"')
    terminal = with_channel(lab)
    terminal.press(lab.host.new_conversation, ENTER)
    terminal.expect(lab.host.ready)
    leave_draft(terminal)
    until(lambda: not lab.relay()["native_channel"], "the channel closing", 0.2)
    secret = lab.post_and_see_it_held()
    terminal.press(ENTER)
    lab.await_read(secret)
    assert DRAFT in lab.model.requests[-1]
