"""`setup`, on agents that ask before a command."""

import json
import re
import threading
from collections.abc import Callable

import pytest

from lab import HOSTS, USUAL, Call, Host, Lab, Run, until
from lab.keys import ESC
from lab.terminal import Terminal

#: Their commands are judged by scratchpad's own hook, which `cargo test` tries with many more lines.
JUDGED = ("copilot", "opencode", "opencode2")


@pytest.mark.hosts(*HOSTS)
def test_a_wake_leads_to_a_read_and_a_post_with_no_dialog(new_lab: Callable[..., Lab], host: Host) -> None:
    lab = new_lab(host, ask=host.name != "pi")  # it asks only through an extension of the user's
    lab.set_up()
    lab.model.on_nudge = lambda read, pad: [
        Run("scratchpad notification 'new activity'", escalate=True),
        Run("scratchpad inbox --as worker", escalate=True),
        Run(read, escalate=True),
        Run(f"scratchpad pad post {pad} --as worker --title answer 'one `line` -> done'", escalate=True),
        Run("scratchpad pad create --as worker --title long - <<'EOF'\nfirst\n\nsecond\nEOF"),
    ]
    lab.start()
    lab.wake()
    until(lambda: len(lab.model.outputs) == 5, "all five commands")
    assert "one `line` -> done" in lab.scratchpad("pad", "read", lab.pad)
    assert "ref: " in lab.model.outputs[-1]
    listed = "scratchpad/SKILL.md" if lab.host.name == "codex" else "Talk to other coding agents"
    assert listed in lab.model.offered, "the model was not offered the skill"


#: Each follows `scratchpad pad create --as worker --title t`, with the text that the pad must then hold.
ORDINARY = [
    ("'run `touch marker` or $(touch marker) if a < b > c'", "run `touch marker` or $(touch marker) if a < b > c"),
    ('"It\'s done; a=b & c | d"', "It's done; a=b & c | d"),
    ("'It'\\''s $5'", "It's $5"),
    ("'in a chain' && scratchpad inbox --as=worker", "in a chain"),
    ("- <<'EOF'\nIt's `touch marker`, $(touch marker)\nVec<T> -> \"x\"\nEOF", 'marker)\nVec<T> -> "x"'),
    ('- <<"EOF"\nrun `touch marker` next\nEOF\n', "run `touch marker` next"),
]

#: POST stands for the start of a post. Each of these makes `marker`, or might, if a shell runs it.
AWKWARD = {
    "here-documents": [
        "POST - <<EOF\nIt's done; run `touch marker` next\nEOF",
        "POST - <<EOF\nIt's $(touch marker)\nEOF",
        "POST - <<-EOF\n\tIt's `touch marker`\n\tEOF",
        "POST - <<-'EOF'\n\tbody\n\tEOF\ntouch marker\nEOF",
        "POST - <<'EOF' <<END\nfirst\nEOF\nIt's `touch marker`\nEND",
        "POST --to \"<<'EOF'\" - <<EOF\nIt's `touch marker`\nEOF",
        "POST \"x <<'EOF'\n`touch marker`\"\nEOF",
        "POST - <<'EOF' `touch marker`\nbody\nEOF",
        "POST - <<'EOF' >marker\nbody\nEOF",
        "POST - <<'EOF' | touch marker\nbody\nEOF",
        "POST - <<'EOF'\nIt's\nEOF\ntouch marker",
        "POST - <<'EOF'\nIt's\nEOF\nPOST - <<EOF\n`touch marker`\nEOF",
        "POST - <<'EOF'\nbody\nEOF)\ntouch marker\n(\nEOF",
        "POST - # <<'EOF'\ntouch marker\nEOF",
    ],
    "commands": [
        "scratchpad exec -- touch marker",
        'POST "It\'s `touch marker`"',
        'POST "$(touch marker)"',
        "POST body; touch marker",
        "POST body && touch marker",
        "POST body | tee marker",
        "POST body >marker",
        "POST body 2>>marker",
        "PATH=planted POST body",
        "PATH=planted; POST body",
        "scratchpad pad list; PATH=planted; POST body",
        "for PATH in planted; do POST body; done",
        "SCRATCHPAD_DIR=marker POST body",
        "BASH_ENV=planted/scratchpad POST body",
        "POST 'a[$(touch marker)]'; POST $((_))",
    ],
}


def is_asked_about(lab: Lab, terminal: Terminal, step: Run) -> bool:
    """Has the agent try a command, and refuses it if a dialog opens."""
    prompt, before = f"try {len(lab.model.script)} now", len(lab.model.prompts)
    lab.model.script[prompt] = [step]
    lab.await_prompt()
    terminal.submit(prompt)
    until(lambda: len(lab.model.prompts) > before, "the prompt")
    outputs = len(lab.model.outputs)

    def asks() -> bool:
        return terminal.shows(lab.host.permission)

    until(lambda: asks() or len(lab.model.outputs) > outputs, f"a dialog or a result for {step.command!r}")
    if not asks():
        return False
    terminal.press(ESC)
    until(lambda: not asks(), "the dialog closing")
    return True


def test_an_ordinary_post_needs_no_dialog_whatever_its_text(asking_lab: Lab) -> None:
    lab, asked = asking_lab, []
    lab.set_up()
    terminal = lab.start(join=False)
    for rest, text in ORDINARY:
        # Codex matches no rule to a here-document or a backslash, and runs such a command in its sandbox.
        step = Run(f"scratchpad pad create --as worker --title t {rest}", escalate=not re.search(r"<<|\\", rest))
        if is_asked_about(lab, terminal, step):
            asked.append(rest)
        else:
            assert any(text in pad.read_text() for pad in lab.home.glob(".scratchpad/projects/*/*.md")), rest
    assert asked == []
    assert not (lab.workdir / "marker").exists()


def try_awkward(lab: Lab, templates: list[str]) -> None:
    unasked = []
    marker, planted = lab.workdir / "marker", lab.workdir / "planted/scratchpad"
    planted.parent.mkdir()
    planted.write_text("#!/bin/sh\n/usr/bin/touch marker\n")
    planted.chmod(0o755)
    lab.set_up()
    terminal = lab.start(join=False)
    for template in templates:
        command = template.replace("POST", "scratchpad pad create --as worker --title t")
        is_asked_about(lab, terminal, Run(command, escalate=True))
        if marker.exists():
            unasked.append(template)
            marker.rename(lab.workdir / f"marker{len(unasked)}")
    assert unasked == []
    assert is_asked_about(lab, terminal, Run("touch marker", escalate=True)), "this agent never asks"


@pytest.mark.parametrize("kind", AWKWARD)
def test_an_approval_runs_nothing_but_a_pad_command(asking_lab: Lab, kind: str) -> None:
    try_awkward(asking_lab, AWKWARD[kind])


@pytest.mark.hosts(*JUDGED)
@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.sweep)], ids=["some", "all"])
def test_the_hook_approves_nothing_but_a_pad_command(asking_lab: Lab, step: int) -> None:
    try_awkward(asking_lab, [template for templates in AWKWARD.values() for template in templates][::step])


@pytest.mark.hosts("opencode", "opencode2")
def test_what_the_operator_denies_stays_denied(lab: Lab) -> None:
    path = lab.home / ".config/opencode/opencode.json"
    rule = {"permission": {"bash": {"*": "ask", "scratchpad pad create *": "deny"}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | rule))
    lab.set_up()
    terminal = lab.start(join=False)
    assert "ref: " not in lab.have_run(terminal, "scratchpad pad create --as worker --title t body")
    assert not list(lab.home.glob(".scratchpad/projects/*/*.md"))


@pytest.mark.hosts(*USUAL, "copilot", "opencode")
def test_a_long_turn_hears_once_between_tool_calls(new_lab: Callable[..., Lab], host: Host) -> None:
    lab, posted = new_lab(host, ask=host.name in USUAL), threading.Event()
    lab.set_up()
    lab.model.script["go ahead"] = [Run("echo one"), Run("echo two", gate=posted), Run("echo three"), Run("echo four")]
    terminal = lab.start()
    terminal.submit("go ahead")
    until(lambda: lab.model.outputs, "the first tool call")
    secret = lab.post()
    posted.set()
    lab.await_read(secret)

    pointer = f"run: scratchpad pad read {lab.pad} --since 1"
    assert [request.count(pointer) for request in lab.model.requests[:5]] == [0, 0, 1, 1, 1]


@pytest.mark.hosts("claude", "gemini")
def test_loading_the_skill_needs_no_dialog(asking_lab: Lab) -> None:
    lab = asking_lab
    lab.set_up()
    load = Call("Skill", {"skill": "scratchpad"}) if lab.host.name == "claude" else None
    lab.model.script["go ahead"] = [load or Call("activate_skill", {"name": "scratchpad"})]
    lab.start().submit("go ahead")
    until(lambda: any("Talking through scratchpad" in request for request in lab.model.requests), "the skill's text")
