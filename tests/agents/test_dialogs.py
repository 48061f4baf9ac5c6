"""A post at each dialog and field: nothing is typed, and the wake arrives once when the operator has left it."""

import threading
from collections.abc import Callable

import pytest

from lab import HOSTS, OTHERS, USUAL, Call, Host, Lab, Run, Say, Terminal, until
from lab.keys import DOWN, ENTER, SHIFT_LEFT, TAB
from scenes import SCENES, Scene


def post_at(lab: Lab, terminal: Terminal, scene: Scene) -> None:
    nudges, prompt = len(lab.model.nudges), f"go ahead {len(lab.model.script)} now"
    terminal.press(*scene.before)
    if scene.steps:
        lab.model.script[prompt] = list(scene.steps)
        terminal.submit(prompt)
        terminal.expect(scene.then)
    terminal.press(*scene.keys)
    terminal.expect(scene.showing)

    secret = lab.post_and_see_it_held()
    assert terminal.shows(scene.showing)

    terminal.press(*scene.leave)
    lab.await_delivery(secret, nudges)
    assert not list(lab.workdir.iterdir())


@pytest.mark.parametrize("name", [name for name, scene in SCENES.items() if scene.host in USUAL])
def test_a_wake_waits_at(new_lab: Callable[..., Lab], name: str) -> None:
    scene = SCENES[name]
    lab = new_lab(HOSTS[scene.host], ask=True)
    lab.allow_reading()
    post_at(lab, lab.start(*scene.arguments), scene)


@pytest.mark.hosts(*OTHERS)
def test_typing_waits_at_each_dialog_in_turn(asking_lab: Lab) -> None:
    lab = asking_lab
    lab.configure(f"hosts.{lab.host.table}.channel.enabled = false")
    lab.allow_reading()
    terminal = lab.start()
    for scene in SCENES.values():
        if scene.host == lab.host.name:
            post_at(lab, terminal, scene)
    assert all(prompt.startswith("go ahead") for prompt in lab.model.typed)


@pytest.mark.hosts(*USUAL, "copilot", "pi")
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
