"""The pad commands, against `cat` and ripgrep and against themselves on a small pad."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from common import Command, Table, ms, side_by_side, sync_ms, times
from kit import Machine
from stores import Stores

SIZES = {"bench-small": (10, 400), "bench-large": (1000, 4096), "bench-huge": (1000, 65536)}
CAT, RIPGREP = (shutil.which(name) or name for name in ("cat", "rg"))


def commands_on(program: str, pad: str, last: int) -> dict[str, Command]:
    turns = itertools.cycle(["a1", "a2"] if last % 3 != 1 else ["a2", "a1"])
    on_pad = {
        "read --since": ["read", pad, "--since", str(last - 1)],
        "get": ["get", pad],
        "tasks": ["tasks", pad],
        "who": ["who", pad],
        "receipts": ["receipts", pad],
        "rules": ["rules", pad],
        "wait, already due": ["wait", pad, "--since", str(last - 1)],
    }
    reading: dict[str, Command] = {name: [program, "pad", *words] for name, words in on_pad.items()}
    return reading | {"post": lambda: [program, "pad", "post", f"{pad}w", "--as", next(turns), "--title", "t", "text"]}


def peak_mib(machine: Machine, command: Sequence[str]) -> float:
    line = ["/usr/bin/time", "--format=%M", *command]
    done = subprocess.run(line, env=machine.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def one_pad(machine: Machine, stores: Stores, program: str, seed: int) -> Table:
    by_size = {}
    for pad, (sections, size) in SIZES.items():
        shutil.copy(stores.path(stores.pad(pad, sections, size)), stores.path(f"{pad}w"))
        by_size[pad] = commands_on(program, pad, sections)
    os.sync()
    small, large, huge = SIZES
    everything = {f"{name} {pad}": command for pad in (small, large) for name, command in by_size[pad].items()}
    taken = side_by_side(everything | {"cat": [CAT, str(stores.path(small))]}, machine.env, 60, seed)
    taken |= side_by_side({f"{name} {huge}": command for name, command in by_size[huge].items()}, machine.env, 9, seed)
    sync, rows = sync_ms(machine.home), []
    for name, command in by_size[huge].items():
        own, apart = taken[f"{name} {small}"], sync if name == "post" else 0
        scaled = [ms(taken[f"{name} {large}"]), times(taken[f"{name} {large}"], own), ms(taken[f"{name} {huge}"])]
        peak = peak_mib(machine, command() if callable(command) else command)
        rows.append([f"`pad {name}`", ms(own), times(own - apart, taken["cat"]), *scaled, f"{peak:.1f}"])
    columns = ["Command", "4 KB, ms", "to `cat`", "4 MB, ms", "to 4 KB", "64 MB, ms", "64 MB, peak MiB"]
    return Table(f"One pad (`cat`: {ms(taken['cat'])} ms; fsync, left out of that ratio: {ms(sync)} ms)", columns, rows)


def many_pads(machine: Machine, stores: Stores, program: str, seed: int) -> Table:
    rows, word = [], max(stores.words[:20], key=len)
    for count in (1000, 10_000):
        project = f"many{count}"
        for n in range(count):
            folder = stores.path(stores.pad(f"{project}-p{n}", 10, 400)).parent
        os.sync()
        ours = {
            "pad list": ["pad", "list"],
            "pad search": ["pad", "search", word],
            "inbox": ["inbox", "--as", "a1"],
        }
        commands = {name: [program, *words, "--project", project] for name, words in ours.items()}
        taken = side_by_side(commands | {"rg": [RIPGREP, "-i", word, str(folder)]}, machine.env, 15, seed)
        for name, command in commands.items():
            figures = [ms(taken[name]), ms(taken["rg"]), times(taken[name], taken["rg"])]
            rows.append([f"`{name}`", f"{count:,}", *figures, f"{peak_mib(machine, command):.1f}"])
    return Table("Many pads of 4 KB", ["Command", "Pads", "ms", "ripgrep, ms", "Ratio", "Peak MiB"], rows)


def tables(machine: Machine, seed: int) -> Iterator[Table]:
    stores, program = Stores(machine, seed), str((machine.programs / "scratchpad").resolve())
    yield one_pad(machine, stores, program, seed)
    yield many_pads(machine, stores, program, seed)
