"""Drafts, looks and modes that change what an empty prompt is."""

import json
import threading

import pytest

from lab import Ask, Lab, Run, Say, until
from lab.keys import CTRL_A, DEL, ENTER, ESC, FOCUS_OUT, SHIFT_TAB

INSERT_MODE = r"INSERT(?! mode)"


def test_no_draft_is_changed(lab: Lab) -> None:
    lab.configure('timings.mid_turn = "0s"')
    terminal = lab.start()
    for draft, keys in [("cursor at the start", [CTRL_A]), ("blank last row\n", []), ("left in another window", [])]:
        nudges = len(lab.model.nudges)
        terminal.paste(draft)
        terminal.expect(draft.strip())
        terminal.press(*keys, *([FOCUS_OUT] if "window" in draft else []))
        secret = lab.post_and_see_it_held()
        terminal.press(ENTER)
        lab.await_delivery(secret, nudges)
        assert lab.model.typed[-1] == draft.strip()


def test_a_draft_of_spaces_holds_the_wake_until_it_is_erased(lab: Lab) -> None:
    terminal = lab.start()
    terminal.press(" ", " ")
    secret = lab.post_and_see_it_held()
    terminal.press(DEL, DEL)
    lab.await_delivery(secret, 0)


def test_without_colours_a_hint_is_not_a_draft_and_a_draft_is_not_a_hint(lab: Lab) -> None:
    lab.env["NO_COLOR"] = "1"
    terminal = lab.start()
    lab.wake()
    terminal.paste("half a thought")
    terminal.expect("half a thought")
    terminal.press(CTRL_A)
    secret = lab.post_and_see_it_held()
    terminal.press(ENTER)
    lab.await_delivery(secret, 1)
    assert lab.model.typed == ["half a thought"]


def test_vim_mode_wakes_in_insert_and_in_normal_mode(lab: Lab) -> None:
    if lab.host.name == "claude":
        lab.set_setting("editorMode", "vim")
    elif lab.host.name == "gemini":
        lab.set_setting("general", {"vimMode": True})
    terminal = lab.start()
    if lab.host.name == "codex":
        terminal.press("/vim", ENTER)
        terminal.expect("NORMAL")
        terminal.press("i")
    terminal.expect(INSERT_MODE)
    lab.wake()
    terminal.press(ESC)
    until(lambda: not terminal.shows(INSERT_MODE), "normal mode")
    lab.wake()
    assert lab.model.typed == []


def test_the_other_way_of_drawing(lab: Lab) -> None:
    if lab.host.name == "claude":
        lab.env |= {"CLAUDE_CODE_NO_FLICKER": "0", "CLAUDE_CODE_NATIVE_CURSOR": "1"}
    elif lab.host.name == "gemini":
        lab.set_setting("ui", {"useAlternateBuffer": True})
    lab.start(*(["--no-alt-screen"] if lab.host.name == "codex" else []))
    lab.wake()


@pytest.mark.hosts("gemini")
def test_geminis_screen_reader_mode_holds_and_says_so(lab: Lab) -> None:
    lab.start("--screen-reader", showing=lab.host.ready)
    lab.post_and_see_it_held()


def test_bypass_mode(asking_lab: Lab) -> None:
    asking_lab.start(*asking_lab.bypass())
    asking_lab.wake()


@pytest.mark.parametrize("presses", [1, 2])
def test_the_modes_that_shift_tab_selects(lab: Lab, presses: int) -> None:
    lab.model.on_nudge = lambda _read, _pad: [Say("noted")]
    terminal = lab.start()
    terminal.press(*[SHIFT_TAB] * presses)
    lab.post()
    until(lambda: lab.model.nudges, "the nudge")


@pytest.mark.hosts("claude", "codex")
def test_a_pause_in_streamed_text_is_not_cut_off(lab: Lab) -> None:
    resume = threading.Event()
    lab.model.script["go ahead"] = [Say("first line\n\nsecond line\n\nand the finale", gate=resume)]
    terminal = lab.start()
    terminal.submit("go ahead")
    terminal.expect("first line")
    secret = lab.post_and_see_it_held()
    resume.set()
    lab.await_delivery(secret, 0)
    assert "and the finale" in lab.model.requests[-1]


@pytest.mark.hosts("claude")
def test_a_ticking_status_line_does_not_starve_wakes(lab: Lab) -> None:
    lab.set_setting("statusLine", {"type": "command", "command": "date +tick-%s", "refreshInterval": 1})
    terminal = lab.start()
    terminal.expect(r"tick-\d+")
    lab.wake()


@pytest.mark.hosts("claude", "gemini")
def test_a_background_join_under_a_question_answers_nothing(lab: Lab) -> None:
    lab.configure('timings.mid_turn = "0s"')
    pad = lab.new_pad()
    join = f"until [ -e asked ]; do sleep 0.1; done; scratchpad pad join {pad} --as worker"
    question = Ask("Which colour?", () if lab.host.name == "gemini" else ("Red", "Blue"))
    lab.model.script["go ahead"] = [Run(f"setsid -f sh -c '{join}' >/dev/null 2>&1; sleep 0.5"), question]
    terminal = lab.start(join=False)
    terminal.submit("go ahead")
    until(lambda: lab.model.outputs, "the background command")
    terminal.expect("Which colour")
    (lab.workdir / "asked").touch()
    until(lambda: lab.relay()["watching"], "the join", 0.2)

    secret = lab.post_and_see_it_held()
    assert len(lab.model.outputs) == 1
    terminal.press(ESC)
    lab.await_delivery(secret, 0)


def test_probe_finds_the_host_and_submits_nothing(lab: Lab) -> None:
    findings = json.loads(lab.scratchpad("--json", "probe", "--timeout", "80s", "--", *lab.host.command()))
    assert [step["step"] for step in findings["steps"] if step["ok"]] == ["gate", "stage", "look", "take back"]
    assert lab.host.name in findings["steps"][0]["detail"]
    assert lab.model.prompts == []
