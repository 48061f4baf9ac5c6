"""Fresh pads from a seed."""

import json
import random
from pathlib import Path

from kit import Machine

TIME = "2027-01-01T00:00:00Z"


class Stores:
    def __init__(self, machine: Machine, seed: int):
        self.machine, self._random = machine, random.Random(seed)
        letters = "abcdefghijklmnopqrstuvwxyz"
        self.words = ["".join(self._random.choices(letters, k=self._random.randint(2, 9))) for _ in range(5000)]
        self._lines = [" ".join(self._random.choices(self.words, k=12)) + "\n" for _ in range(2000)]
        machine.json("pad", "list")
        limits = {"max_sections_per_pad": 100_000, "max_pads_per_project": 100_000, "warn_at_percent": [0]}
        (machine.store / "scratchpad.config.json").write_text(json.dumps({"type": "scratchpad", "limits": limits}))

    def path(self, pad: str) -> Path:
        return self.machine.store / "projects" / f"{pad.replace('-', '/')}.md"

    def pad(self, pad: str, sections: int, section_bytes: int) -> str:
        """Three authors in turn, with replies, and a task in every tenth section."""
        parts = [f"<!-- scratchpad v2; created: {TIME}; opener: a1 -->\n"]
        for n in range(1, sections + 1):
            to = f"a{(n + 1) % 3}"
            meta = f"; kind: task; task: {n // 10 + 1}; to: {to}; status: open" if n % 10 == 2 else ""
            meta = meta or (f"; to: {to}; re: {n - 1}" if n % 4 == 0 else "")
            body = "".join(self._random.choices(self._lines, k=max(1, section_bytes // 78)))
            title = " ".join(self._random.choices(self.words, k=4))
            parts.append(f"\n# {n} - a{n % 3} - {title}\n<!-- ts: {TIME}{meta} -->\n\n{body}")
        self.path(pad).parent.mkdir(exist_ok=True)
        self.path(pad).write_text("".join(parts))
        return pad
