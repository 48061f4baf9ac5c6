"""A plain agent: an input box that runs the reads it is nudged with. Usage: agent.py LOG MANNER NAME SECTIONS.

Each event is a line of JSON in LOG. It answers each nudge as NAME until the pad has SECTIONS sections. MANNER is
`reads`; or `idles`, to run nothing; or `asks`, to show a dialog for good.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import tty

LOG, MANNER, NAME, SECTIONS = sys.argv[1:]
PASTE = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~", re.S)


def log(event: str, text: str) -> None:
    with open(LOG, "a") as file:
        file.write(json.dumps({"at": time.monotonic(), "event": event, "text": text}) + "\n")


def run(command: str) -> str:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    log("ran", done.stdout + done.stderr)
    return done.stdout


def submit(line: str) -> None:
    log("submitted", line)
    nudge = re.fullmatch(r"scratchpad notification 'new activity — run: (.*)'", line)
    if nudge and MANNER == "reads":
        read = run(nudge[1])
        if int(re.findall(r"^# (\d+) - ", read, re.M)[-1]) < int(SECTIONS):
            answer = shlex.quote(f"I read: {read.splitlines()[-1][-80:]}")
            run(f"scratchpad pad post {nudge[1].split()[3]} --as {NAME} --title Heard {answer}")


def main() -> None:
    tty.setraw(0)
    log("started", os.environ["SCRATCHPAD_RELAY"])
    log("pid", str(os.getpid()))
    if MANNER == "asks":
        os.write(1, b"\x1b[?2004hRun the migration?\r\n 1. Yes\r\n 2. No")
        signal.pause()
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
