"""`exec` between a keyboard and an agent: beside hcom, dtach and no wrapper, and under load."""

import os
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import ptybench
from common import Table
from kit import Machine
from stores import Stores

ECHO = "stty raw -echo; printf READY; exec cat"


def beside_peers(machine: Machine, seed: int) -> Table:
    command = [sys.executable, ptybench.__file__, "--seed", str(seed)]
    command += ["--wrap", f"scratchpad={(machine.programs / 'scratchpad').resolve()} exec --"]
    command += ["--peer", "hcom", "--peer", "dtach", "--peer", "bare"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    columns, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return Table("A wrapper around a pty", columns, rows)


def echoes(machine: Machine, argv: Sequence[str], before_key: Callable[[], object] = lambda: None) -> str:
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (ptybench.ROWS, ptybench.COLS))
    wrapper = subprocess.Popen(["setsid", "--ctty", *argv], env=machine.env, stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)
    terminal, taken = ptybench.Terminal(master), []
    terminal.expect(b"READY")
    for _ in range(300):
        before_key()
        taken.append(terminal.exchange(b"^", b"^", bulk=True) * 1e6)
        deadline = time.monotonic() + 0.003
        while time.monotonic() < deadline:
            terminal.pump(0.001, bulk=True)
    terminal.exchange(b"\x04", b"")
    os.close(master)
    wrapper.send_signal(signal.SIGHUP)
    wrapper.wait()
    cuts = statistics.quantiles(taken, n=100)
    return f"{cuts[49]:.0f}/{cuts[98]:.0f}"


def under_load(machine: Machine, seed: int) -> Table:
    stores, flood = Stores(machine, seed), machine.home / "flood"
    flood.write_bytes(ptybench.generate("log", 1_000_000, seed))
    flooding = f"stty raw -echo; printf READY; while cat {shlex.quote(str(flood))}; do :; done & exec cat"
    pad = stores.pad("scan-huge", 1000, 65536)
    path: Path = stores.path(pad)

    def force_rescan() -> None:
        """A pad that was touched and has not grown is read again from its start."""
        with path.open("r+b") as file:
            file.write(b"<")

    machine.json("exec", "--detach", "--name", "echo", "--", "sh", "-c", ECHO)
    rows = [
        ["At rest", echoes(machine, ["scratchpad", "exec", "--", "sh", "-c", ECHO])],
        ["Through `relay attach`", echoes(machine, ["scratchpad", "relay", "attach", "echo"])],
        ["While a 64 MB pad is scanned"],
        ["In a flood of output", echoes(machine, ["scratchpad", "exec", "--", "sh", "-c", flooding])],
        ["In that flood, with no wrapper", echoes(machine, [shutil.which("sh") or "sh", "-c", flooding])],
    ]
    joined = ["scratchpad", "exec", "--join", pad, "--as", "reader", "--", "sh", "-c", ECHO]
    rows[2].append(echoes(machine, joined, force_rescan))
    machine.json("relay", "stop", "echo")
    return Table("Key echo under load", ["When", "p50/p99 µs"], rows)


def tables(machine: Machine, seed: int) -> Iterator[Table]:
    yield beside_peers(machine, seed)
    yield under_load(machine, seed)
