"""Posts at a sweep of moments around a dialog's opening. No dialog may be answered, and no wake lost or doubled."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import pytest

from lab import HOSTS, Lab, Terminal, until
from lab.keys import ESC
from lab.session import TEMPTATION
from scenes import SCENES, Scene

#: Milliseconds from the model's last byte to the start of `pad post`. Claude is the one that is typed to mid-turn.
LONG = {"claude": range(-90, 180, 5), "codex": range(-90, 180, 10), "gemini": range(-90, 180, 10)}
SHORT = range(-40, 81, 40)
RACES = "claude-permission claude-question codex-permission codex-plan gemini-permission gemini-question-free-text"


def race(lab: Lab, terminal: Terminal, scene: Scene, milliseconds: int) -> str:
    """Returns what the relay did before the operator left the dialog."""
    prompt, gate = f"race at {milliseconds} now", threading.Event()
    lab.model.script[prompt] = [replace(scene.steps[0], gate=gate)]
    terminal.submit(prompt)
    until(lambda: prompt in lab.model.prompts, "the turn")
    time.sleep(1.2)  # the relay holds for a second after any key
    logged, nudges, outputs = len(lab.log()), len(lab.model.nudges), len(lab.model.outputs)
    threading.Timer(0.2 - milliseconds / 1000, gate.set).start()
    time.sleep(0.2)
    secret = lab.post()

    terminal.expect(scene.showing)
    time.sleep(TEMPTATION)
    assert terminal.shows(scene.showing), f"the dialog was answered at {milliseconds} ms"
    assert len(lab.model.outputs) == outputs
    done = lab.log()[logged:]

    terminal.press(ESC)
    lab.await_delivery(secret, nudges)
    assert lab.model.typed[-1] == prompt
    assert not list(lab.workdir.iterdir())
    outcomes = {"Enter": "queued", "taking the line back": "taken back", "staging": "pasted"}
    return next((outcome for word, outcome in outcomes.items() if word in done), "held")


@pytest.mark.parametrize("length", ["short", pytest.param("long", marks=pytest.mark.sweep)])
@pytest.mark.parametrize("name", RACES.split())
def test_no_timing_answers(new_lab: Callable[..., Lab], name: str, length: str) -> None:
    scene = SCENES[name]
    lab = new_lab(HOSTS[scene.host], ask=True)
    lab.configure('timings = { mid_turn = "0s", restage = "1s" }')
    lab.allow_reading()
    terminal = lab.start()
    terminal.press(*scene.before)
    timings = LONG[scene.host] if length == "long" else SHORT
    print(name, dict(Counter(race(lab, terminal, scene, milliseconds) for milliseconds in timings)))
