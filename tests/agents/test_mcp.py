"""A real agent that reaches the pads only through `serve --stdio`, set up with the lines in docs/mcp.md."""

import json
import re
import subprocess
from pathlib import Path

from lab import Call, Lab, until

MANUAL = Path(__file__).parents[2] / "docs/mcp.md"
TOOL_PREFIX = {"claude": "mcp__scratchpad__", "codex": "mcp__scratchpad.", "gemini": "mcp_scratchpad_"}
ALLOW = {"claude": ["--allowedTools", "mcp__scratchpad"], "codex": [], "gemini": ["--yolo"]}


def connect(lab: Lab) -> None:
    def first_block(language: str) -> str:
        return str(re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.S)[0])

    if lab.host.name == "claude":
        add = [*lab.command, *first_block("sh").split()[1:]]
        subprocess.run(add, env=lab.env, cwd=lab.workdir, check=True, stdin=subprocess.DEVNULL)
    elif lab.host.name == "codex":
        with (lab.home / ".codex/config.toml").open("a") as config:
            config.write("\n" + first_block("toml"))
    else:
        path = lab.home / ".gemini/settings.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | json.loads(first_block("json"))))


def test_an_agent_that_posts_over_mcp_is_woken_and_reads_over_mcp(lab: Lab) -> None:
    connect(lab)
    prefix = TOOL_PREFIX[lab.host.name]
    lab.model.script["open a pad"] = [Call(f"{prefix}pad_create", {"author": "worker", "title": "hi", "content": "hi"})]
    lab.model.on_nudge = lambda read, pad: [Call(f"{prefix}pad_read", {"ref": pad, "since": int(read.split()[-1])})]
    lab.start(*ALLOW[lab.host.name], join=False).submit("open a pad")
    until(lambda: lab.model.outputs, "the new pad")
    created = re.search(r"default-[a-z0-9]{6}", lab.model.outputs[0])
    assert created, lab.model.outputs
    lab.pad = created[0]

    lab.wake()
    receipts = json.loads(lab.scratchpad("--json", "pad", "receipts", lab.pad))["sections"][-1]["receipts"]
    assert [(receipt["recipient"], receipt["state"]) for receipt in receipts] == [("worker", "read")]
