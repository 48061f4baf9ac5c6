"""From a post to its listener: a relay, a `pad wait`, many relays, and a relay on another machine."""

import itertools
import os
import select
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import ptybench
from common import Command, Table, ms, side_by_side, spawn_ms
from kit import Machine, Sshd, until
from stores import Stores

SAMPLES = 25
ROUND_TRIP = 0.020
AUTHORS = itertools.cycle(["lead", "second"])


def post(machine: Machine, pad: str) -> float:
    """Returns when the command was started."""
    began = time.monotonic()
    line = [str(machine.programs / "scratchpad"), "pad", "post", pad, "--as", next(AUTHORS), "--title", "t", "text"]
    spawn_ms(line, machine.env)
    return began


def to_paste(poster: Machine, listener: Machine) -> float:
    pad, delays = poster.new_pad(), []
    listener.plain_agent("worker", pad)
    for count in range(SAMPLES):
        time.sleep(0.3)
        began = post(poster, pad)
        time.sleep(0.1)
        until(lambda count=count: listener.events("worker", "ran")[count:], "the read")  # type: ignore[misc]
        delays.append(listener.events("worker", "staged")[count]["at"] - began)
    listener.close()
    (listener.home / "worker.log").unlink()
    return float(statistics.median(delays)) * 1e3


def to_wait_exit(machine: Machine) -> float:
    pad, delays = machine.new_pad(), []
    for since in range(1, SAMPLES + 1):
        waiter = machine.start("pad", "wait", pad, "--since", str(since))
        time.sleep(0.05)
        began = post(machine, pad)
        waiter.wait()
        delays.append(time.monotonic() - began)
    return statistics.median(delays) * 1e3


def crowd(machine: Machine, count: int, seed: int) -> list[str]:
    pad, fifo = machine.new_pad(), machine.home / f"pastes{count}"
    os.mkfifo(fifo)
    pastes = os.open(fifo, os.O_RDWR)
    script = f"stty raw -echo; printf '\\033[?2004hplain> '; exec cat >{fifo}"
    for n in range(count):
        machine.json("pad", "read", pad, "--as", f"a{n}")
    relays = {machine.detach(f"a{n}", pad, ["sh", "-c", script]) for n in range(count)}
    children = (Path(f"/proc/{pid}/task/{pid}/children").read_text().split() for pid in relays)
    pids = relays | {int(monitor) for found in children for monitor in found}
    program = str(machine.programs / "scratchpad")
    asking = {"list": [program, "relay"], "screen": [program, "relay", "screen", "a0"]}
    asked = side_by_side(asking, machine.env, 9, seed)
    time.sleep(2)
    switches = ptybench.proc_sum(pids, "task/*/status", "ctxt_switches")
    time.sleep(3)
    switches = ptybench.proc_sum(pids, "task/*/status", "ctxt_switches") - switches
    each = ptybench.proc_sum(pids, "smaps_rollup", "Pss") / 1024 / count

    began, seen = post(machine, pad), b""
    while seen.count(b"\x1b[201~") < count and select.select([pastes], [], [], 30)[0]:
        seen += os.read(pastes, 1 << 16)
    reached = time.monotonic() - began
    os.close(pastes)
    machine.close()
    return [str(count), str(switches), f"{each:.2f}", ms(reached * 1e3), ms(asked["list"]), ms(asked["screen"])]


def over_ssh(machine: Machine, local: float, seed: int) -> Table:
    laptop = Machine(machine.home / "laptop", (machine.programs / "scratchpad").resolve())
    sshd = Sshd(machine, ROUND_TRIP / 2)
    try:
        sshd.admit(laptop)
        pad = machine.new_pad()
        program, stores = str(laptop.programs / "scratchpad"), Stores(machine, seed)
        large, huge = stores.pad("far-large", 1000, 4096), stores.pad("far-huge", 1000, 65536)
        remote: dict[str, Command] = {
            "Remote `pad read`, small": [program, "pad", "read", pad],
            "Remote `pad read --since`, 4 MB": [program, "pad", "read", large, "--since", "999"],
            "Remote `pad read --since`, 64 MB": [program, "pad", "read", huge, "--since", "999"],
            "Remote `pad read` of all 4 MB": [program, "pad", "read", large],
            "Remote `pad post`": lambda: [program, "pad", "post", pad, "--as", next(AUTHORS), "--title", "t", "text"],
        }
        figures = {
            "Post here to the paste at a relay here": local,
            "Post on the store's machine to the paste at a remote relay": to_paste(machine, laptop),
            "Remote post to the paste at a relay on the store's machine": to_paste(laptop, machine),
        }
        figures |= side_by_side(remote, laptop.env, SAMPLES, seed)
    finally:
        laptop.close()
        sshd.close()
    title = f"Over ssh, with a round trip of {ROUND_TRIP * 1e3:.0f} ms"
    return Table(title, ["Path", "ms"], [[path, ms(value)] for path, value in figures.items()])


def tables(machine: Machine, seed: int) -> Iterator[Table]:
    program = str(machine.programs / "scratchpad")
    start = side_by_side({"": [program, "version"]}, machine.env, 100, seed)[""]
    staged = to_paste(machine, machine)
    rows = [
        ["Start of `pad post` to the staged paste", ms(staged), ms(5 + 3 * start)],
        ["Start of `pad post` to the exit of `pad wait`", ms(to_wait_exit(machine)), ms(3 * start)],
    ]
    yield Table(f"Wakes (one start of the binary: {ms(start)} ms)", ["Path", "ms", "Target, ms"], rows)
    columns = ["Relays", "Wake-ups in 3 s at rest", "MiB each (PSS)", "One post to all pastes, ms", "`relay`, ms"]
    columns.append("`relay screen`, ms")
    yield Table("Detached relays on one store", columns, [crowd(machine, count, seed) for count in (100, 500)])
    yield over_ssh(machine, staged, seed)
