"""The README's first example, run as it is written in a fresh HOME and repository. And roles on each real agent."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from lab import HOSTS, Host, Lab, Run, until
from lab.keys import DOWN, ENTER
from lab.members import Members

README = Path(__file__).parents[2] / "README.md"
DETACH = "\x1c"
ROLE = "Keep the lighthouse lit."


def answer_trust_dialogs(lab: Lab) -> None:
    """Attaches to each agent that asks whether to trust its folder or its hooks, as `up` and `status` say to."""
    answers = {HOSTS["claude"].trust: [DOWN, ENTER], HOSTS["codex"].trust: [ENTER], "Trust all": [DOWN, ENTER]}
    for name in (relay["name"] for relay in lab.relays() if relay["agent"] == "waiting"):
        screen = lab.scratchpad("relay", "screen", name)
        if dialog := next((dialog for dialog in answers if re.search(dialog, screen)), None):
            terminal = lab.open(["scratchpad", "relay", "attach", name])
            terminal.expect(dialog)
            terminal.press(*answers[dialog])
            until(lambda: not terminal.shows(dialog), "the dialog's end")  # noqa: B023
            terminal.press(DETACH)


@pytest.mark.crowd(3)
def test_a_feature_in_two_worktrees_and_a_review(new_lab: Callable[..., Lab]) -> None:
    model = Members()
    lab = new_lab(HOSTS["claude"], trusted=False, ask=True, model=model)
    lab.install(HOSTS["codex"], model, trusted=False, ask=True)
    for name in ("claude", "codex"):
        (lab.root / "bin" / name).symlink_to(HOSTS[name].command()[-1])

    def shell(line: str) -> str:
        return subprocess.check_output(["bash", "-c", line], env=lab.env, cwd=lab.workdir, text=True)

    shell("git config --global user.name Lab; git config --global user.email lab@example.com")
    shell("git init --quiet; git commit --quiet --allow-empty -m Start")
    init, up, say = re.findall(r"```sh\n(.*?)```", README.read_text().split("## A team")[1], re.S)[0].splitlines()
    shell(init)
    terminal = lab.open(["bash", "-c", up])
    while terminal.process.poll() is None:
        if terminal.shows(r"\[[yY]/[nN]\]\s*\Z"):
            terminal.press("y" + ENTER, "")
    terminal.expect("relay attach lead")
    assert sorted(relay["agent"] for relay in lab.relays()) == ["dormant", "dormant", "dormant", "waiting"]
    assert model.calls == 0
    shell(say)

    lab.pad = lab.relay_named("lead")["watching"][0]["ref"]

    def report() -> list[str]:
        answer_trust_dialogs(lab)
        sections = json.loads(lab.scratchpad("--json", "pad", "read", lab.pad))["sections"]
        return [section["content"] for section in sections if section.get("to") == ["operator"]]

    until(report, "the lead's report", 0.5)
    assert report() == ["Approved: CSV-reader CSV-writer\n"]
    assert [task["status"] for task in lab.tasks()] == ["done"] * 3
    assert sorted(path.name for path in lab.workdir.glob(".worktrees/*/CSV-*")) == ["CSV-reader", "CSV-writer"]
    assert shell("git status --short") == "?? team.toml\n"
    assert [relay["host"] for relay in lab.relays() if relay["on_demand"]] == ["codex"] * 3


@pytest.mark.hosts(*HOSTS)
def test_a_role_is_told_at_the_start_and_in_a_new_conversation(lab: Lab, host: Host) -> None:
    member = f"name = 'worker'\ncommand = {json.dumps(lab.command)}\nrole = '{ROLE}'"
    (lab.workdir / "team.toml").write_text(f"[pad]\ntitle = 'Team'\n[[agent]]\n{member}\n")
    lab.scratchpad("up")
    lab.pad = lab.relay()["watching"][0]["ref"]
    terminal = lab.open(["scratchpad", "relay", "attach", "worker"])
    # These are told through a hook that `exec` adds. The others have none without `setup`, and hear it with a read.
    has_hook = host.name in ("claude", "pi", "copilot")
    for topic in ("first topic", "second topic"):
        lab.await_prompt()
        lab.model.script[topic] = [] if has_hook else [Run(f"scratchpad pad read {lab.pad}")]
        requests = len(lab.model.requests) + 1 + (not has_hook)
        terminal.submit(topic)
        until(lambda: len(lab.model.requests) >= requests, "the turn")  # noqa: B023
        assert lab.model.offered.count(ROLE) == 1
        assert ("first topic" in lab.model.offered) == (topic == "first topic")
        lab.await_prompt()
        terminal.press(host.new_conversation, ENTER)
        until(lambda: not terminal.shows(topic), "the new conversation")  # noqa: B023
