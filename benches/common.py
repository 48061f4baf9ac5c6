"""Timing and tables."""

import os
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str] | Callable[[], Sequence[str]]


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def spawn_ms(argv: Sequence[str], env: Mapping[str, str]) -> float:
    """From just before the spawn to the exit, with output thrown away."""
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(argv[0], list(argv), env, file_actions=quiet), 0)
    if status != 0:
        raise RuntimeError(f"{argv} ended with {os.waitstatus_to_exitcode(status)}")
    return (time.perf_counter() - began) * 1e3


def side_by_side(commands: Mapping[str, Command], env: Mapping[str, str], rounds: int, seed: int) -> dict[str, float]:
    """Median milliseconds, over rounds that each run every command once, in a fresh order."""
    order, times = random.Random(seed), {name: list[float]() for name in commands}
    for _ in range(rounds + 1):
        for name in order.sample(list(commands), len(commands)):
            command = commands[name]
            times[name].append(spawn_ms(command() if callable(command) else command, env))
    return {name: statistics.median(values[1:]) for name, values in times.items()}


def sync_ms(folder: Path) -> float:
    """What it costs this disk to make a short append durable."""
    times = []
    with (folder / "sync").open("ab", buffering=0) as file:
        for _ in range(50):
            file.write(b"x" * 200)
            began = time.perf_counter()
            os.fdatasync(file.fileno())
            times.append((time.perf_counter() - began) * 1e3)
    return statistics.median(times)


def ms(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def times(value: float, base: float) -> str:
    return f"{value / base:.1f}x"
