"""Real agents on a store that they reach over ssh."""

import os
from pathlib import Path

import pytest

from kit import Machine, Sshd
from lab import Run, until

ALLOW = ("-c", "sandbox_workspace_write.network_access=true")


@pytest.fixture
def server(lab):
    machine = Machine(lab.root / "server", Path(os.environ["SCRATCHPAD_BIN"]))
    machine.json("pad", "list")
    sshd = Sshd(machine)
    sshd.admit_home(lab.home, lab.root / "bin", lab.env)
    yield machine
    sshd.close()


def test_it_is_woken_reads_and_answers(lab, server):
    lab.model.on_nudge = lambda read, pad: [Run(f"{read} && scratchpad pad post {pad} --as worker --title answer done")]
    lab.start(*(ALLOW if lab.host.name == "codex" else ()))
    assert lab.relay()["notes"] == []
    server.json("pad", "post", lab.pad, "--as", "lead", "--title", "news", "--confirm", "60s", "from afar")
    until(lambda: lab.model.has_read("section: 3"), "the answer")
    assert lab.model.has_read("from afar")


@pytest.mark.hosts("codex")
def test_codex_without_the_network_is_told_what_to_allow(lab, server):
    terminal = lab.start()
    assert " ".join(ALLOW) in lab.relay()["notes"][0]
    assert "a sandbox forbids it" in lab.have_run(terminal, "scratchpad pad list")
