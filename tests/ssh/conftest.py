import os
from pathlib import Path

import pytest

from kit import Machine, Sshd


def machine(home):
    made = Machine(home, Path(os.environ["SCRATCHPAD_BIN"]))
    yield made
    made.close()


@pytest.fixture
def server(tmp_path):
    for made in machine(tmp_path / "server"):
        made.json("pad", "list")
        yield made


@pytest.fixture
def stranger(tmp_path):
    """A machine that the server has not admitted yet."""
    yield from machine(tmp_path / "laptop")


@pytest.fixture
def sshd(server):
    daemon = Sshd(server)
    yield daemon
    daemon.close()


@pytest.fixture
def laptop(sshd, stranger):
    sshd.admit(stranger)
    yield stranger
    stranger.close()
