"""Measures the MCP server and the page (Linux; Playwright, with chromium on PATH).

Each measurement takes the binary and a seed, works in a store of its own, and returns its figures by name.
What is compared is measured in turns, so that load on the machine falls on both sides.
"""

import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from common import Table, ms
from kit import Machine

Figures = dict[str, float]

ROUNDS = 40
CLIENTS = 200
IDLE_SECONDS = 10
WORDS = ["the", "order", "cursor", "retry", "`cache`", "index", "**must**", "deploy", "schema", "of", "test", "a"]
PROTOCOL = "2026-07-28"
#: Resolves to the wall clock once the frame that holds a section has been painted.
PAINT_WATCH = """n => { window.painted = new Promise(done => new MutationObserver((_, observer) => {
    if (!document.getElementById(`s${n}`)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.timeOrigin + performance.now())));
}).observe(document.body, { childList: true, subtree: true })); }"""
FIRST_PAINT = """() => new Promise(done => new PerformanceObserver(list => {
    for (const paint of list.getEntriesByName("first-contentful-paint")) done(paint.startTime);
}).observe({ type: "paint", buffered: true }))"""
RESPONSE_TIME = "performance.getEntriesByType('navigation').map(page => page.responseEnd - page.requestStart)[0]"


class Bench:
    """A store of its own. Leaving the `with` block ends what was started on it."""

    def __init__(self, binary: Path, seed: int):
        self.binary, self.random, self.cleanup = binary.resolve(), random.Random(seed), ExitStack()
        self.home = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.env = {"HOME": str(self.home)}

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def run(self, *arguments: str) -> bytes:
        return subprocess.run([self.binary, *arguments], env=self.env, capture_output=True, check=True).stdout

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [self.binary, *arguments], env=self.env, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.terminate)
        return process

    def text(self, size: int) -> str:
        paragraphs = (" ".join(self.random.choices(WORDS, k=80)) for _ in range(size // 200 + 1))
        return "\n\n".join(paragraphs)[:size]

    def pad(self, sections: int) -> str:
        """Sections of 4 KB."""
        pad = str(json.loads(self.run("--json", "pad", "create", "--as", "a", "--title", "T", self.text(4096)))["ref"])
        with (self.home / f".scratchpad/projects/{pad.replace('-', '/')}.md").open("a") as file:
            for n in range(2, sections + 1):
                file.write(f"\n# {n} - {'ba'[n % 2]} - Step\n<!-- ts: 2026-07-11T10:29:00Z -->\n\n{self.text(4096)}\n")
        return pad

    @contextmanager
    def page(self) -> Iterator[Page]:
        link = _next_line(self.start("ui", "--port", "0")).strip()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")
            page = browser.new_page(base_url=link.split("/?")[0])
            page.goto(link)
            yield page


def _next_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline())


def _tool_call(tool: str, arguments: dict[str, object]) -> str:
    meta = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    return json.dumps({"jsonrpc": "2.0", "id": random.getrandbits(31), "method": "tools/call", "params": params})


def _milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def post_to_paint(binary: Path, seed: int) -> Figures:
    """From starting `pad post` to the end of the frame that shows it, in a pad of 900 sections."""
    with Bench(binary, seed) as bench:
        pad, delays = bench.pad(900), []
        with bench.page() as page:
            page.goto(f"/pads/{pad}")
            page.wait_for_selector("#connection[data-state=live]")
            for n in range(901, 901 + ROUNDS):
                page.evaluate(PAINT_WATCH, n)
                # Posts land at any phase of the browser's frames, on a page that has come to rest.
                time.sleep(bench.random.uniform(0.25, 0.3))
                body, start = bench.text(500), time.time() * 1000
                bench.run("pad", "post", pad, "--as", "ba"[n % 2], "--title", "News", "--", body)
                delays.append(page.evaluate("window.painted") - start)
    return {"median_ms": statistics.median(delays), "p95_ms": statistics.quantiles(delays, n=20)[-1]}


def long_pad_opening(binary: Path, seed: int) -> Figures:
    """From navigation to the first contentful paint, for 10 and for 1,000 sections of 4 KB, and the server's share."""
    with Bench(binary, seed) as bench:
        times: dict[str, list[tuple[float, float]]] = {bench.pad(10): [], bench.pad(1000): []}
        with bench.page() as page:
            for pad in list(times) * ROUNDS:
                page.goto(f"/pads/{pad}")
                times[pad].append((page.evaluate(FIRST_PAINT), page.evaluate(RESPONSE_TIME)))
    short, long = ([statistics.median(column) for column in zip(*rows, strict=True)] for rows in times.values())
    paints = {"short_ms": short[0], "long_ms": long[0], "ratio": long[0] / short[0]}
    return paints | {"short_response_ms": short[1], "long_response_ms": long[1]}


def call_cost(binary: Path, seed: int) -> Figures:
    """Median round trip of a tool call over stdio, and of the same command as a process, on 100 sections."""
    with Bench(binary, seed) as bench:
        pad, body, server = bench.pad(100), bench.text(500), bench.start("serve", "--stdio")
        _next_line(server)  # its greeting

        def call(tool: str, arguments: dict[str, object]) -> None:
            print(_tool_call(tool, {"ref": pad, **arguments}), file=server.stdin, flush=True)
            answer = _next_line(server)
            assert '"isError":false' in answer, answer

        pairs: dict[str, tuple[dict[str, object], list[str]]] = {
            "get": ({}, ["--all"]),
            "read": ({"since": 99}, ["--since", "99"]),
            "wait": ({"since": 99}, ["--since", "99"]),
            "post": ({"author": "a", "title": "T", "content": body}, ["--as", "b", "--title", "T", "--", body]),
        }
        figures = {}
        for name, (arguments, flags) in pairs.items():
            sides = partial(call, f"pad_{name}", arguments), partial(bench.run, "--json", "pad", name, pad, *flags)
            rounds = [[_milliseconds(side) for side in sides] for _ in range(5 * ROUNDS)]
            figures[f"{name}_mcp_ms"], figures[f"{name}_cli_ms"] = map(statistics.median, zip(*rounds, strict=True))
    return figures


def _cpu_milliseconds(pid: int) -> float:
    # Linux's clock of one process's CPU time, as clock_getcpuclockid(3) makes it.
    return time.clock_gettime(~pid << 3 | 2) * 1000


def waiting_clients(binary: Path, seed: int) -> Figures:
    """Each server's CPU time and threads over 10 s, with 200 clients in `pad_wait` or on the event stream."""
    with Bench(binary, seed) as bench:
        pad, servers = bench.pad(10), {"mcp": bench.start("serve"), "page": bench.start("ui", "--port=0", "--no-auth")}
        path, port = _next_line(servers["mcp"]).split()[-1], int(_next_line(servers["page"]).split(":")[2].strip("/\n"))
        waits = []
        for n in range(CLIENTS):
            body = _tool_call("pad_wait", {"ref": pad, "since": 10, "author": f"w{n}", "timeout_s": 300})
            waits.append(bench.cleanup.enter_context(socket.socket(socket.AF_UNIX)))
            waits[-1].connect(path)
            waits[-1].sendall(
                "POST /mcp HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                f"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: {PROTOCOL}\r\n"
                f"Mcp-Method: tools/call\r\nMcp-Name: pad_wait\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            stream = bench.cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
            stream.sendall(b"GET /events HTTP/1.0\r\nHost: localhost\r\n\r\n")
            assert b" 200 " in stream.recv(4096)
        # The threads that set the waits up retire after 10 s without work.
        time.sleep(15)
        before = {name: _cpu_milliseconds(server.pid) for name, server in servers.items()}
        time.sleep(IDLE_SECONDS)
        figures = {f"{name}_cpu_ms": _cpu_milliseconds(server.pid) - before[name] for name, server in servers.items()}
        figures |= {f"{name}_threads": len(os.listdir(f"/proc/{one.pid}/task")) for name, one in servers.items()}

        def wake_all() -> None:
            bench.run("pad", "post", pad, "--as", "a", "--title", "T", "Wake up.")
            assert all(b"Wake up." in wait.makefile("rb").read() for wait in waits)

        return figures | {"wake_all_ms": _milliseconds(wake_all)}


def tables(machine: Machine, seed: int) -> Iterator[Table]:
    binary = machine.programs / "scratchpad"
    calls = call_cost(binary, seed)
    rows = [
        [f"`{name}`", ms(calls[f"{name}_mcp_ms"]), ms(calls[f"{name}_cli_ms"])]
        for name in ("get", "read", "wait", "post")
    ]
    yield Table("MCP over stdio, on 100 x 4 KB", ["Call", "MCP, ms", "The command, ms"], rows)

    paint, opening, idle = (measure(binary, seed) for measure in (post_to_paint, long_pad_opening, waiting_clients))
    figures = {
        "Start of `pad post` to the painted page, median": paint["median_ms"],
        "The same, p95": paint["p95_ms"],
        "Opening a pad of 10 sections, to its first paint": opening["short_ms"],
        "Opening a pad of 1,000 x 4 KB": opening["long_ms"],
        f"CPU of `serve` in {IDLE_SECONDS} s, with {CLIENTS} clients in `pad_wait`": idle["mcp_cpu_ms"],
        f"CPU of `ui` in {IDLE_SECONDS} s, with {CLIENTS} open pages": idle["page_cpu_ms"],
        f"One post to all {CLIENTS} waiting clients": idle["wake_all_ms"],
    }
    yield Table("The page, and many clients", ["Path", "ms"], [[path, ms(value)] for path, value in figures.items()])
