"""The operator's terminal: a pty and the screen drawn on it."""

import os
import re
import select
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pyte

#: Seconds. Only a failing test waits this long.
PATIENCE = float(os.environ.get("AGENT_LAB_PATIENCE", 90))

# pyte predates these (kitty keyboard, modifyOtherKeys, DCS, APC) and would print them.
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>][0-9;?]*[a-zA-Z]|\x1b\[\?[0-9;]*(?:[umn]|\$p)|\x1b[P_].*?\x1b\\", re.S)
UNFINISHED = re.compile(rb"\x1b(?:\[[0-9;:<=>?$ ]*|[P_\]][^\x1b\x07]*\x1b?)?\Z")
# Agents draw differently, and switch on kitty keys, when a terminal answers these.
MODERN_REPLIES = {
    b"\x1b[>0q": "\x1bP>|ghostty 1.3.0\x1b\\",
    b"\x1b[?u": "\x1b[?0u",
    b"\x1b[?2026$p": "\x1b[?2026;2$y",
    b"\x1b]10;?": "\x1b]10;rgb:dddd/dddd/dddd\x1b\\",
    b"\x1b]11;?": "\x1b]11;rgb:1111/1111/1111\x1b\\",
}


def until(done: Callable[[], object], what: str, interval: float = 0.05) -> None:
    end = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > end:
            raise TimeoutError(f"no sign of {what}")
        time.sleep(interval)


class Terminal:
    def __init__(self, argv: Sequence[str], env: dict[str, str], cwd: Path, columns: int = 100, modern: bool = False):
        self._modern = modern
        self._screen = pyte.Screen(columns, 30)
        self._screen.write_process_input = lambda data: self.write(data)  # type: ignore[method-assign]
        #: All output so far, ahead of the screen.
        self.received = bytearray()
        self._drawing = threading.Lock()
        self._closing = threading.Event()
        self._fd, child = os.openpty()
        termios.tcsetwinsize(child, (self._screen.lines, columns))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *argv], stdin=child, stdout=child, stderr=child, env=env, cwd=cwd
        )
        os.close(child)
        self._reader = threading.Thread(target=self._draw, daemon=True)
        self._reader.start()

    def _draw(self) -> None:
        stream, held = pyte.ByteStream(self._screen), b""
        with suppress(OSError):  # the program has exited
            while not self._closing.is_set():
                if not select.select([self._fd], [], [], 0.2)[0]:
                    continue
                fresh = os.read(self._fd, 65536)
                self.received += fresh
                data = held + fresh
                cut = tail.start() if (tail := UNFINISHED.search(data)) else len(data)
                data, held = data[:cut], data[cut:]
                for query, reply in MODERN_REPLIES.items():
                    if self._modern and query in data:
                        self.write(reply)
                with self._drawing:
                    stream.feed(UNKNOWN_TO_PYTE.sub(b"", data))

    def write(self, keys: str) -> None:
        os.write(self._fd, keys.encode())

    def paste(self, text: str) -> None:
        self.write(f"\x1b[200~{text}\x1b[201~")

    def press(self, *keys: str) -> None:
        """At a person's pace: agents take faster keys for a paste, and an Enter in one for a newline."""
        for key in keys:
            time.sleep(0.5)
            self.write(key)

    def submit(self, text: str) -> None:
        before = self.text().count(text)
        self.paste(text)
        until(lambda: self.text().count(text) > before, f"{text!r} in the input box")
        self.press("\r")

    def text(self) -> str:
        with self._drawing:
            rows = (self._screen.buffer[y] for y in range(self._screen.lines))
            return "\n".join("".join(row[x].data for x in range(self._screen.columns)).rstrip() for row in rows)

    def shows(self, pattern: str) -> bool:
        return re.search(pattern, self.text()) is not None

    def expect(self, pattern: str) -> None:
        until(lambda: self.shows(pattern), repr(pattern))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._closing.set()
        self._reader.join()
        os.close(self._fd)
