"""The README's "Two agents on one pad", run as it is written, with models that know only what they are sent."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from lab import HOSTS, Host, Lab, Model, Run, Step, Terminal, until
from lab.keys import DOWN, ENTER

README = Path(__file__).parents[2] / "README.md"
EXAMPLE_REF = "default-ab3k9x"


def blocks_of_commands(second: str) -> list[list[str]]:
    section = README.read_text().split("## Two agents on one pad")[1].split("\n## ")[0]
    return [block.replace("claude", second).splitlines() for block in re.findall(r"```sh\n(.*?)```", section, re.S)]


def introduce_itself_once(model: Model) -> None:
    """The ref comes from the nudge, and the name from the read. The post names no author."""

    def answer(output: str) -> Step | None:
        name = re.search(r'you are "(.+?)"', output)
        if not name or len(model.outputs) > 1:
            return None
        return Run(f"scratchpad pad post {model.nudges[0].split()[-3]} --title Hello 'Here is {name[1]}.'")

    model.on_output = answer


def answer_trust_dialogs(terminal: Terminal, host: Host) -> None:
    terminal.expect(host.trust)
    terminal.press(*([DOWN] if host.name == "claude" else []), ENTER)
    if host.name == "codex":
        terminal.expect("Trust all")
        terminal.press(DOWN, ENTER)


@pytest.mark.crowd(2)
@pytest.mark.hosts("claude", "gemini")
def test_two_agents_on_one_pad(new_lab: Callable[..., Lab], host: Host) -> None:
    lab, second_model = new_lab(HOSTS["codex"], trusted=False, ask=True), Model()
    lab.install(host, second_model, trusted=False, ask=True)
    lab.make_repository()
    hosts, models = [lab.host, host], [lab.model, second_model]
    for installed, model in zip(hosts, models, strict=True):
        (lab.root / "bin" / installed.name).symlink_to(installed.command()[-1])
        introduce_itself_once(model)

    def shell(line: str) -> str:
        return subprocess.check_output(
            ["bash", "-c", line], env=lab.env, cwd=lab.workdir, stdin=subprocess.DEVNULL, text=True
        )

    preparing, launching, watching = blocks_of_commands(host.name)
    pad = re.findall(r"^ref: (\S+)", "".join(map(shell, preparing)), re.M)[0]
    terminals = [lab.open(["bash", "-c", line.replace(EXAMPLE_REF, pad)]) for line in launching]
    for terminal, installed in zip(terminals, hosts, strict=True):
        answer_trust_dialogs(terminal, installed)

    until(lambda: lab.model.has_read("Here is frontend."), "Codex reading the other's post")
    until(lambda: second_model.has_read("Here is backend."), f"{host.name} reading Codex's post")
    assert all(model.has_read("Agree on how GET /orders pages") and not model.typed for model in models)
    sections = json.loads(lab.scratchpad("--json", "pad", "read", pad))["sections"]
    assert sorted((one["author"], one["content"]) for one in sections[1:]) == [
        ("backend", "Here is backend.\n"),
        ("frontend", "Here is frontend.\n"),
    ]

    listing, following, page = (line.replace(EXAMPLE_REF, pad) for line in watching)
    assert {"backend", "frontend"} <= set(re.findall(r"\w+", shell(listing)))
    lab.open(["bash", "-c", following]).expect("Here is (back|front)end")
    lab.open(["bash", "-c", page]).expect(r"http://127\.0\.0\.1:\d+")
