"""What is marked as read has reached the model, whatever the host does to long output."""

import json
import re

import pytest

from lab import OTHERS, Call, Lab, Run, Step, until
from test_mcp import ALLOW, TOOL_PREFIX, connect

SHORT = "the short one is for you"


def long_body(name: str, size: int) -> str:
    line_size = len(f"{name}-0000-{'é' * 8}-{'0' * 32}\n".encode())
    return "".join(f"{name}-{n:04}-{'é' * 8}-{n * 2654435761**3 % 16**32:032x}\n" for n in range(size // line_size))


def post_at_once(lab: Lab, *bodies: str) -> None:
    """One nudge covers them all. Only the short one is addressed."""
    relay = str(lab.relay()["pid"])
    lab.scratchpad("relay", "hold", relay)
    for number, body in enumerate(bodies):
        to = ["--to", "worker"] if body == SHORT else []
        lab.scratchpad("pad", "post", lab.pad, "--as", f"lead{number}", "--title", "news", *to, body)
    lab.scratchpad("relay", "release", relay)


def receipt(lab: Lab, section: int) -> str:
    report = json.loads(lab.scratchpad("--json", "pad", "receipts", lab.pad, "--section", str(section)))
    return str(next(one["state"] for one in report["sections"][0]["receipts"] if one["recipient"] == "worker"))


def without_notes(output: str) -> str:
    """A host that reads stdout and stderr from two pipes can put this note in the middle of a line."""
    return re.sub(r'you are "worker" .*\n', "", output)


def await_whole(lab: Lab, last: int, *bodies: str) -> None:
    until(lambda: receipt(lab, last) == "read", f"the receipt for §{last}", 0.3)
    until(
        lambda: bodies[-1].splitlines()[-1] in without_notes("".join(lab.model.outputs)),
        "the last line reaching the model",
    )
    got = without_notes("".join(lab.model.outputs))
    assert [line for body in bodies for line in body.splitlines() if line not in got] == []


def run_the_continuation(output: str) -> Step | None:
    command = re.search(r"^scratchpad pad read \S+ --from .*", without_notes(output), re.M)
    return Run(command[0].strip()) if command else None


def test_a_read_of_12_kb_arrives_whole(lab: Lab) -> None:
    lab.model.on_output = run_the_continuation
    lab.start()
    for round_number, name in enumerate(["one", "two", "three", "four"]):
        body = long_body(name, 12_000)
        lab.scratchpad("pad", "post", lab.pad, "--as", name, "--title", "news", body)
        await_whole(lab, 2 + round_number, body)
    assert len(lab.model.outputs) == (8 if lab.host.name == "claude" else 4)


def test_a_read_arrives_whole_though_its_command_line_fails(lab: Lab) -> None:
    def failing(step: Step | None) -> Step | None:
        return Run(f"{step.command} && ls nothing-here") if isinstance(step, Run) else None

    lab.model.on_nudge = lambda read, _pad: [failing(Run(read))]
    lab.model.on_output = lambda output: failing(run_the_continuation(output))
    lab.start()
    body = long_body("first", 19_000)
    post_at_once(lab, body)
    await_whole(lab, 2, body)


def test_a_short_post_between_long_ones_and_the_longest_body_arrive(lab: Lab) -> None:
    bodies = long_body("first", 29_000), long_body("second", 29_000), long_body("third", 65_536)
    lab.model.on_output = run_the_continuation
    lab.start()
    post_at_once(lab, bodies[0], SHORT, *bodies[1:])
    await_whole(lab, 5, *bodies)
    assert lab.model.has_read(SHORT)


@pytest.mark.hosts(*OTHERS)
def test_the_longest_body_and_thousands_of_short_lines_arrive(lab: Lab) -> None:
    bodies = long_body("first", 65_536), "".join(f"n{number:04}\n" for number in range(7000))
    lab.model.on_output = run_the_continuation
    lab.start()
    post_at_once(lab, *bodies)
    await_whole(lab, 3, *bodies)


def test_a_read_through_head_says_which_section_is_for_the_agent(lab: Lab) -> None:
    lab.model.on_nudge = lambda read, _pad: [Run(f"{read} | head -20")]
    lab.start()
    post_at_once(lab, long_body("first", 15_000), SHORT)
    until(lambda: lab.model.outputs, "the read")
    assert 'you are "worker" in this pad; for you: §2, §3' in lab.model.outputs[0]
    assert not lab.model.has_read(SHORT)
    assert receipt(lab, 3) != "read"


def test_the_longest_body_arrives_over_mcp(lab: Lab) -> None:
    connect(lab)
    read = f"{TOOL_PREFIX[lab.host.name]}pad_read"

    def make_the_next_call(output: str) -> Step | None:
        arguments = re.search(r'"arguments": ?(\{.*?\})', output)
        return Call(read, json.loads(arguments[1])) if arguments else None

    lab.model.on_nudge = lambda command, pad: [Call(read, {"ref": pad, "since": int(command.split()[-1])})]
    lab.model.on_output = make_the_next_call
    lab.start(*ALLOW[lab.host.name])
    body = long_body("first", 65_536)
    post_at_once(lab, body)
    await_whole(lab, 2, body)
