"""A stand-in for a coding agent: an input box, and a fixed answer to every nudge.

Usage: fake_agent.py NAME answers|idles|asks. It leaves its relay's address in ~/NAME.relay, and each line that it
is given in ~/NAME.prompts.
"""

import os
import re
import signal
import subprocess
import sys
import tty
from pathlib import Path

HOST_TABLE = "[hosts.fake]\nprompt = { marks = ['fake>'], column = 6 }\n"
PASTE_MARKS = re.compile(rb"\x1b\[20[01]~")


def read_prompt() -> str:
    os.write(1, b"\r\nfake> ")
    typed = b""
    while not typed.endswith(b"\r"):
        keys = os.read(0, 4096) or sys.exit()
        typed += keys
        os.write(1, PASTE_MARKS.sub(b"", keys).rstrip(b"\r"))
    return PASTE_MARKS.sub(b"", typed).decode().strip()


def main(name: str, manner: str) -> None:
    tty.setraw(0)
    (Path.home() / f"{name}.relay").write_text(os.environ["SCRATCHPAD_RELAY"])
    os.write(1, b"\x1b[?2004h")
    if manner == "asks":
        os.write(1, b"Run the migration?\r\n 1. Yes\r\n 2. No")
        signal.pause()
    while True:
        prompt = read_prompt()
        with (Path.home() / f"{name}.prompts").open("a") as prompts:
            print(prompt, file=prompts)
        if manner == "answers" and (nudge := re.search(r"run: (scratchpad pad read (\S+) --since \d+)", prompt)):
            read = subprocess.run(nudge[1].split(), capture_output=True, text=True, check=True).stdout
            answer = ["--as", name, "--title", "Heard", f"I read: {read.splitlines()[-1]}"]
            subprocess.run(["scratchpad", "pad", "post", nudge[2], *answer], capture_output=True, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
