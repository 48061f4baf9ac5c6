"""What the lab needs to know about one coding agent."""

import json
import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .model import Json, Model, Say


@dataclass
class Response:
    chunks: Iterable[bytes]
    content_type: str = "text/event-stream"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def json_response(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response([json.dumps(body).encode()], "application/json", status, headers or {})


class Host(ABC):
    name: str
    #: Patterns for screens. Only tests match words; the product never does.
    ready: str
    trust: str
    permission: str
    #: The arguments that turn off every permission dialog.
    bypass: tuple[str, ...]
    #: The slash command that starts another conversation.
    new_conversation: str
    #: What stands before an initial prompt on its command line.
    prompt_option: tuple[str, ...] = ()

    @property
    def table(self) -> str:
        """The name of its host table."""
        return self.name

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def prepare(self, home: Path, workdir: Path, base_url: str, *, trusted: bool, ask: bool) -> dict[str, str]:
        """Writes the agent's configuration and returns its environment."""

    @abstractmethod
    def respond(self, path: str, body: Json, model: Model) -> Response:
        """Answers one POST to the agent's model API."""


def node_modules() -> Path:
    return Path(os.environ["AGENT_LAB_NPM"]) / "node_modules"


def words_of(say: Say) -> Iterator[str]:
    words = re.findall(r"\s*\S+\s*", say.text)
    for count, word in enumerate(words, 1):
        time.sleep(say.seconds / len(words))
        if count == len(words):
            say.pass_gate()
        yield word


def server_sent(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def serve(host: Host, model: Model) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            turns = len(model.requests)
            model.calls += 1
            response = host.respond(self.path, json.loads(raw) if raw.startswith(b"{") else {}, model)
            if len(model.requests) > turns:
                model.offered = raw.decode()
            with suppress(ConnectionError):  # the agent cancelled its turn
                self.send_response(response.status)
                for name, value in {"Content-Type": response.content_type, **response.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in response.chunks:
                    self.wfile.write(chunk)

        def do_GET(self) -> None:
            self.send_error(404)

        def do_HEAD(self) -> None:
            self.send_error(404)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
