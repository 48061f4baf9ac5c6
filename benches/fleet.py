"""A hundred agents and a thousand pads: an event's way to a subscriber, the cost of listening, and `status`."""

import json
import statistics
import time
from collections.abc import Iterator

import ptybench
from common import Table, ms, side_by_side
from kit import Machine
from stores import Stores

AGENTS, PADS, SAMPLES = 100, 1000, 25
AGENT = ["sh", "-c", "stty raw -echo; printf '\\033[?2004hplain> '; exec cat >/dev/null"]


def tables(machine: Machine, seed: int) -> Iterator[Table]:
    stores, pad = Stores(machine, seed), machine.new_pad()
    for n in range(PADS - 1):
        stores.pad(f"old-p{n}", 10, 300)
    for n in range(AGENTS):
        machine.json("pad", "read", pad, "--as", f"a{n}")
    relays = {machine.detach(f"a{n}", pad, AGENT) for n in range(AGENTS)}
    time.sleep(2)
    subscriber = machine.start("relay", "events")
    try:
        events = map(json.loads, subscriber.stdout or [])
        for _ in range(AGENTS):
            next(events)
        time.sleep(1)
        pids = relays | {subscriber.pid}
        before = ptybench.proc_sum(pids, "task/*/status", "ctxt_switches")
        time.sleep(3)
        wake_ups = ptybench.proc_sum(pids, "task/*/status", "ctxt_switches") - before
        delays = []
        for n in range(SAMPLES):
            order = machine.start("relay", "hold", f"a{n}")
            event = next(event for event in events if event["name"] == f"a{n}")
            delays.append((time.time() - event["ts"]) * 1e3)
            order.communicate()
    finally:
        subscriber.kill()
        subscriber.communicate()
    status = side_by_side({"": [str(machine.programs / "scratchpad"), "status"]}, machine.env, 15, seed)[""]
    rows = [
        ["From a relay's event to its line of `relay events`, ms", ms(statistics.median(delays)), "10"],
        ["Wake-ups of the relays and a subscriber in 3 s at rest", str(wake_ups), "0"],
        ["`status`, ms", ms(status), "50"],
    ]
    yield Table(f"{AGENTS} agents and {PADS:,} pads", ["Measure", "Result", "Target"], rows)
