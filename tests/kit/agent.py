"""A plain agent: an input box that runs the reads it is nudged with. Usage: agent.py LOG [NAME SECTIONS].

Each event is a line of JSON in LOG. With a NAME it answers each nudge, until the pad has SECTIONS sections.
"""

import json
import os
import re
import subprocess
import sys
import time
import tty

PASTE = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~", re.S)


def log(event: str, text: str) -> None:
    with open(sys.argv[1], "a") as file:
        file.write(json.dumps({"at": time.monotonic(), "event": event, "text": text}) + "\n")


def run(command: str) -> str:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    log("ran", done.stdout + done.stderr)
    return done.stdout


def submit(line: str) -> None:
    log("submitted", line)
    nudge = re.fullmatch(r"scratchpad notification 'new activity — run: (.*)'", line)
    shown = re.findall(r"^# (\d+) - ", run(nudge[1] if nudge else line), re.M)
    if nudge and sys.argv[2:] and shown and int(shown[-1]) < int(sys.argv[3]):
        run(f"scratchpad pad post {nudge[1].split()[3]} --as {sys.argv[2]} --title turn onwards")


def main() -> None:
    tty.setraw(0)
    box = ""
    while True:
        os.write(1, f"\x1b[?2004h\x1b[2J\x1b[Hplain> {box}".encode())
        keys = os.read(0, 65536)
        if paste := PASTE.search(keys):
            log("staged", paste[1].decode())
            box += paste[1].decode()
        elif keys == b"\r":
            os.write(1, b"\x1b[2J\x1b[Hplain> ")
            submit(box)
            box = ""
        elif keys:
            box = box[: len(box) - keys.count(0x7F)]
        else:
            return


if __name__ == "__main__":
    main()
