"""The real agents: a post to the model's request, beside pasting and pressing Enter directly."""

import statistics
import time
from collections.abc import Callable, Iterator

from common import Table, ms, spawn_ms
from kit import Machine
from lab import HOSTS, USUAL, Host, Lab, until

SAMPLES = 15
#: Gemini takes an earlier Enter for part of the paste. 50 ms after the paint is the least that always worked.
DIRECT_DELAY = {"gemini": 0.05}
LINE = "scratchpad notification 'typed directly — run: scratchpad pad read default-ab3k9x --since 12'"


def compare(host: Host) -> list[str]:
    lab = Lab(host)
    try:
        terminal = lab.start()

        def directly() -> None:
            terminal.received.clear()
            terminal.paste(LINE)
            until(lambda: b"12'" in terminal.received, "the paint", 0.0005)
            time.sleep(DIRECT_DELAY.get(host.name, 0))
            terminal.write("\r")

        def by_post() -> None:
            name = f"lead{len(lab.model.prompts)}"
            post = [str(lab.root / "bin/scratchpad"), "pad", "post", lab.pad, "--as", name, "--title", "t", "news"]
            spawn_ms(post, lab.env)

        def timed(send: Callable[[], None]) -> float:
            lab.await_prompt()
            time.sleep(1.5)
            before, began = len(lab.model.prompts), time.monotonic()
            send()
            until(lambda: len(lab.model.prompts) > before, "the request")
            return (lab.model.prompted_at - began) * 1e3

        direct, posted = map(
            statistics.median, zip(*((timed(directly), timed(by_post)) for _ in range(SAMPLES)), strict=True)
        )
    finally:
        lab.close()
    return [host.name, ms(posted), ms(direct), f"{posted - direct:+.0f}"]


def tables(_machine: Machine, _seed: int) -> Iterator[Table]:
    columns = ["Agent", "From the start of `pad post`, ms", "From a direct paste, ms", "Difference"]
    yield Table("To the model's request", columns, [compare(HOSTS[name]) for name in USUAL])
