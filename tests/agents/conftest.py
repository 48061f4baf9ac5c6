"""A test that takes `host`, or `lab`, runs once for each of the `USUAL` agents, or for those that `hosts` marks."""

import fcntl
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from lab import HOSTS, USUAL, Host, Lab

#: Agents at a time. More would starve each other on two cores, except in the sweep, which mostly sleeps.
SEATS = max(3, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0)))
LABS = pytest.StashKey[list[Lab]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sweep", action="store_true", help="also run the long sweep around a dialog's opening")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("sweep") and not item.config.getoption("--sweep"):
        pytest.skip("needs --sweep")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "host" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("hosts")
        names = list(only.args if only else USUAL)
        metafunc.parametrize("host", [HOSTS[name] for name in names], ids=names)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when == "call":
        report.sections += [(f"{lab.host.name}'s screen", lab.describe()) for lab in item.stash.get(LABS, [])]
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Prints what tests have measured, which a worker's own output would not show."""
    for report in terminalreporter.getreports(""):
        if report.when == "teardown":
            for _, summary in report.user_properties:
                terminalreporter.write_line(str(summary))


def take_seats(count: int, folder: Path, cleanup: ExitStack) -> None:
    """Waits until `count` more agents may run, across all of pytest's workers. A larger crowd takes every seat."""
    free = [cleanup.enter_context((folder / f"seat{number}").open("w")) for number in range(SEATS)]
    with (folder / "queue").open("w") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        while SEATS - len(free) < min(count, SEATS):
            seat = free.pop(0)
            try:
                fcntl.flock(seat, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                free.append(seat)
                time.sleep(0.05)


@pytest.fixture
def new_lab(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Lab]]:
    labs = request.node.stash.setdefault(LABS, [])
    with ExitStack() as cleanup:
        crowd = request.node.get_closest_marker("crowd")
        take_seats(crowd.args[0] if crowd else 1, tmp_path_factory.getbasetemp().parent, cleanup)

        def make(host: Host, **options: Any) -> Lab:
            lab = Lab(host, **options)
            cleanup.callback(lab.close)
            labs.append(lab)
            return lab

        yield make


@pytest.fixture
def lab(new_lab: Callable[..., Lab], host: Host) -> Lab:
    """The agent trusts its folder and runs commands without asking."""
    return new_lab(host)


@pytest.fixture
def asking_lab(new_lab: Callable[..., Lab], host: Host) -> Lab:
    """The agent asks before a command."""
    return new_lab(host, ask=True)
