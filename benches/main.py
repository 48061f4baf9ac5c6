"""Prints the tables of docs/performance.md. Start it with benches/run."""

import argparse
import importlib
import os
import platform
import random
import re
import tempfile
from pathlib import Path

from kit import Machine

PARTS = ("terminal", "wakes", "fleet", "agents", "turns", "pads", "servers")
PAGE = Path(__file__).parent.parent / "docs/performance.md"


def main() -> None:
    cli = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    cli.add_argument("--seed", type=int, default=random.randrange(1 << 16), help="of all inputs; random by default")
    cli.add_argument("--only", action="append", choices=PARTS, help="run just this part; repeatable")
    cli.add_argument("--write", action="store_true", help="also put the tables in docs/performance.md")
    options = cli.parse_args()
    if options.write and options.only:
        cli.error("--write needs a whole run, so that the page's figures come from one")

    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    pieces = [f"Seed {options.seed}; {os.cpu_count()} cores of {model[0]}; Linux {platform.release().split('-')[0]}.\n"]
    print(pieces[0], flush=True)
    for part in options.only or PARTS:
        with tempfile.TemporaryDirectory(prefix="bench", dir="/var/tmp") as home:
            machine = Machine(Path(home), Path(os.environ["SCRATCHPAD_BIN"]))
            try:
                for table in importlib.import_module(part).tables(machine, options.seed):
                    pieces.append(table.markdown())
                    print(pieces[-1], flush=True)
            finally:
                machine.close()
    if options.write:
        prose, heading, _ = PAGE.read_text().partition("## Figures\n")
        PAGE.write_text("\n".join([prose + heading, *pieces]))


if __name__ == "__main__":
    main()
