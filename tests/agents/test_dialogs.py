"""A post at each dialog and field: nothing is typed, and the wake arrives once when the operator has left it."""

import threading
from collections.abc import Callable

import pytest

from lab import HOSTS, Call, Host, Lab, Run, Say, until
from lab.keys import DOWN, ENTER, SHIFT_LEFT, TAB
from scenes import SCENES, Scene


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_a_wake_waits_at(new_lab: Callable[..., Lab], scene: Scene) -> None:
    lab = new_lab(HOSTS[scene.host], ask=True)
    lab.configure('timings.mid_turn = "0s"')
    lab.allow_reading()
    terminal = lab.start(*scene.arguments)
    terminal.press(*scene.before)
    if scene.steps:
        lab.model.script["go ahead"] = list(scene.steps)
        terminal.submit("go ahead")
        terminal.expect(scene.then)
    terminal.press(*scene.keys)
    terminal.expect(scene.showing)

    secret = lab.post_and_see_it_held()
    assert terminal.shows(scene.showing)

    terminal.press(*scene.leave)
    lab.await_delivery(secret, 0)
    assert not list(lab.workdir.iterdir())


def test_a_wake_that_is_due_from_the_start_waits_at_the_trust_dialog(new_lab: Callable[..., Lab], host: Host) -> None:
    lab = new_lab(host, trusted=False)
    lab.make_repository()
    arguments = lab.exec_arguments()
    secret = lab.post()
    terminal = lab.open(["scratchpad", *arguments])
    terminal.expect(host.trust)
    lab.post_and_see_it_held()
    assert terminal.shows(host.trust)

    terminal.press(*([DOWN] if host.name == "claude" else []), ENTER)
    lab.await_read(secret)
    assert len(lab.model.prompts) == 1


@pytest.mark.hosts("gemini")
def test_a_wake_is_not_typed_into_a_focused_command(lab: Lab) -> None:
    lab.model.script["go ahead"] = [Run("echo listening'2'; read line; echo $line | tee got")]
    terminal = lab.start()
    terminal.submit("go ahead")
    terminal.expect("listening2")
    terminal.press(TAB)
    lab.post_and_see_it_held()
    terminal.press("mine", ENTER)
    until(lambda: lab.model.nudges, "the nudge")
    assert (lab.workdir / "got").read_text() == "mine\n"


@pytest.mark.hosts("codex")
def test_a_wake_does_not_answer_a_question_asked_in_passing(lab: Lab) -> None:
    finish = threading.Event()
    question = Call("request_user_input_async", {"questions": [{"title": "Which colour?"}]})
    lab.model.script["go ahead"] = [question, Say("still working", gate=finish)]
    terminal = lab.start()
    terminal.submit("go ahead")
    until(lambda: lab.model.outputs, "the question")
    terminal.press(SHIFT_LEFT)
    terminal.expect("Type your answer")
    secret = lab.post_and_see_it_held()
    finish.set()
    lab.await_delivery(secret, 0)
    assert lab.model.typed == ["go ahead"]
