"""A real agent that reaches the pads only through `serve --stdio`, set up as docs/mcp.md says."""

import json
import subprocess

import pytest

from lab import Call, Lab, until


@pytest.mark.hosts("claude")
def test_an_agent_that_posts_over_mcp_is_woken_and_reads_over_mcp(lab: Lab) -> None:
    add = ["mcp", "add", "--scope", "user", "scratchpad", "--", "scratchpad", "serve", "--stdio"]
    subprocess.run([*lab.command, *add], env=lab.env, cwd=lab.workdir, check=True, stdin=subprocess.DEVNULL)
    lab.model.script["open a pad"] = [
        Call("mcp__scratchpad__pad_create", {"author": "worker", "title": "hello", "content": "ready"})
    ]
    lab.model.on_nudge = lambda read, pad: [
        Call("mcp__scratchpad__pad_read", {"ref": pad, "since": int(read.split()[-1])})
    ]
    terminal = lab.start("--allowedTools", "mcp__scratchpad", join=False)
    terminal.submit("open a pad")
    until(lambda: lab.model.outputs, "the new pad")
    lab.pad = json.JSONDecoder().raw_decode(lab.model.outputs[0])[0]["ref"]

    lab.wake()
    receipts = json.loads(lab.scratchpad("--json", "pad", "receipts", lab.pad))["sections"][-1]["receipts"]
    assert receipts == [{"recipient": "worker", "state": "read"}]
