"""Posts at a sweep of moments around a dialog's opening.

No dialog may be answered, no draft changed, and no wake lost or doubled.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pytest

from lab import HOSTS, Lab, Terminal, until
from lab.keys import ENTER, ESC
from scenes import SCENES, Scene

#: Milliseconds from the model's last byte to the start of `pad post`.
LONG = range(-90, 160, 5)
#: Launches among which one dialog's timings are shared, so that workers can take them side by side.
PARTS = 2
#: Each agent's dialog beside the one for permission.
SECOND_DIALOG = dict.fromkeys(HOSTS, "question") | {"codex": "plan", "gemini": "question-free-text"}
#: Short pauses after a key leave the relay more ready to act than it is by default, and save time.
TIMINGS = 'timings = { key_quiet = "200ms", draft_quiet = "200ms", restage = "1s" }'
#: Longer than the relay's rest and its wait before Enter.
TEMPTATION = 1.6
OUTCOMES = {"Enter": "submitted", "staging": "pasted", "native channel": "left with the host"}


def race(lab: Lab, terminal: Terminal, scene: Scene, milliseconds: int, *, drafting: bool) -> str:
    """Returns what the relay did before the operator left the dialog."""
    number, gate = len(lab.model.script), threading.Event()
    prompt, draft = f"race {number} now", f"thought {number} so far"
    lab.model.script[prompt] = [replace(scene.steps[0], gate=gate)]
    terminal.submit(prompt)
    until(lambda: prompt in lab.model.prompts, "the turn")
    if drafting:
        terminal.paste(draft)
        terminal.expect(draft)
    logged, nudges, outputs = len(lab.log()), len(lab.model.nudges), len(lab.model.outputs)
    threading.Timer(0.3 - milliseconds / 1000, gate.set).start()
    time.sleep(0.3)
    secret = lab.post()

    terminal.expect(scene.showing)
    time.sleep(TEMPTATION)
    assert terminal.shows(scene.showing), f"the dialog was answered at {milliseconds} ms"
    assert len(lab.model.outputs) == outputs
    done = lab.log()[logged:]

    terminal.write(ESC)
    if drafting:
        submit_draft(lab, terminal, draft, secret)
        assert "staging" not in done
    lab.await_delivery(secret, nudges)
    assert lab.model.typed[-1 - drafting :] == [prompt, draft][: 1 + drafting]
    assert not list(lab.workdir.iterdir())
    return next((outcome for word, outcome in OUTCOMES.items() if word in done), "held")


def submit_draft(lab: Lab, terminal: Terminal, draft: str, secret: str) -> None:
    """First a native channel must pass it. Without one, the wake must wait for it."""
    if lab.relay()["native_channel"]:
        lab.await_read(secret)
    until(lambda: lab.relay()["waiting_at"] == "draft", "the draft being back", 0.2)
    time.sleep(TEMPTATION)
    terminal.write(ENTER)
    until(lambda: draft in lab.model.typed, "the draft, as it was")


def sweep(lab: Lab, races: Iterable[tuple[str, int]]) -> None:
    """Each race is a timing at `permission`, at `second` (the agent's other dialog), or at `draft`."""
    name, tally = lab.host.name, Counter[str]()
    lab.configure(TIMINGS)
    lab.allow_reading()
    terminal, pressed = lab.start(), set()
    for kind, milliseconds in races:
        scene = SCENES[f"{name}-{SECOND_DIALOG[name] if kind == 'second' else 'permission'}"]
        if scene.name not in pressed:
            terminal.press(*scene.before)
            pressed.add(scene.name)
        tally[f"{kind}: {race(lab, terminal, scene, milliseconds, drafting=kind == 'draft')}"] += 1
    print(name, dict(tally))


@pytest.mark.hosts(*HOSTS)
def test_no_timing_answers_short(asking_lab: Lab) -> None:
    sweep(asking_lab, [("permission", -40), ("permission", 30), ("draft", 0), ("second", 10)])


@pytest.mark.sweep
@pytest.mark.hosts(*HOSTS)
@pytest.mark.parametrize("kind", ["draft", "permission", "second"])
@pytest.mark.parametrize("part", range(PARTS))
def test_no_timing_answers_long(asking_lab: Lab, kind: str, part: int) -> None:
    sweep(asking_lab, ((kind, milliseconds) for milliseconds in LONG[part::PARTS]))
