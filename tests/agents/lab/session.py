"""One user's machine: a fresh HOME, an environment built from nothing, one agent's settings and its model."""

import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

from .host import Host, serve
from .keys import DOWN, ENTER
from .model import Json, Model, Run
from .namespace import require_only_loopback
from .terminal import PATIENCE, Terminal, until

#: Longer than the relay's rest and `mid_turn` together: a relay that would type has done so by then.
TEMPTATION = 2.5
NOBODY = 65534


def proc(pid: int, name: str) -> str:
    """One of a process's files in /proc; empty once it has ended."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return ""


class Lab:
    def __init__(self, host: Host, *, trusted: bool = True, ask: bool = False, model: Model | None = None):
        require_only_loopback()
        self.host, self.model = host, model or Model()
        self.terminals: list[Terminal] = []
        self._servers: list[ThreadingHTTPServer] = []
        # Not under /tmp, which some agents' sandboxes treat as writable.
        self.root = Path(tempfile.mkdtemp(prefix="lab", dir="/var/tmp"))
        self.home, self.workdir, programs = (self.root / name for name in ("home", "project", "bin"))
        for folder in (self.home, self.workdir, programs):
            folder.mkdir()
        (programs / "scratchpad").symlink_to(os.environ["SCRATCHPAD_BIN"])
        (programs / "node").symlink_to(shutil.which("node") or "node")
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            **host.prepare(self.home, self.workdir, self.serve(host, self.model), trusted=trusted, ask=ask),
        }
        # Some agents run commands in a login shell, where /etc/profile resets PATH.
        (self.home / ".bash_profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")
        (self.home / "alerts").touch()
        self.pad = ""
        self.command = host.command()
        self._as_user: list[str] = []

    def serve(self, host: Host, model: Model) -> str:
        """Starts an API for the model, and returns its URL."""
        self._servers.append(serve(host, model))
        return f"http://127.0.0.1:{self._servers[-1].server_port}"

    def install(self, host: Host, model: Model, *, trusted: bool = True, ask: bool = False) -> None:
        """Another vendor's agent for the same user."""
        self.env |= host.prepare(self.home, self.workdir, self.serve(host, model), trusted=trusted, ask=ask)

    def configure(self, text: str) -> None:
        """Writes scratchpad's own config.toml."""
        folder = self.home / ".config/scratchpad"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.toml").write_text(text)

    def supervise(self, **timings: str) -> None:
        """Shortens these timings, and has `notify_command` write to the file that `alerts` reads."""
        lines = ["""notify_command = 'printf "%s\\n" "$1" >>~/alerts'""", "[timings]"]
        self.configure("\n".join([*lines, *(f'{name} = "{value}"' for name, value in timings.items())]))

    def alerts(self) -> list[str]:
        return (self.home / "alerts").read_text().splitlines()

    def notices(self) -> list[Json]:
        sections = json.loads(self.scratchpad("--json", "pad", "read", self.pad))["sections"]
        return [section for section in sections if section["author"] == "scratchpad"]

    def set_setting(self, section: str, value: object) -> None:
        """Changes settings.json of Claude or Gemini. A table is laid over the one that is there."""
        path = self.home / f".{self.host.name}/settings.json"
        settings = json.loads(path.read_text())
        settings[section] = settings.get(section, {}) | value if isinstance(value, dict) else value
        path.write_text(json.dumps(settings))

    def bypass(self) -> tuple[str, ...]:
        """The host's bypass flag. Claude refuses it to root, so a lab that root runs is handed to `nobody`."""
        if self.host.name == "claude" and os.geteuid() == 0 and not self._as_user:
            programs = self.root / "bin"
            (programs / "scratchpad").unlink()
            shutil.copy(os.environ["SCRATCHPAD_BIN"], programs / "scratchpad")
            self.command = [str(shutil.copy(self.command[0], programs))]
            subprocess.run(["chown", "--recursive", "--no-dereference", f"{NOBODY}:{NOBODY}", self.root], check=True)
            self._as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        return self.host.bypass

    def make_repository(self) -> None:
        """Outside one, Codex shows no trust dialog."""
        subprocess.run(["git", "init", "--quiet"], env=self.env, cwd=self.workdir, check=True)

    def allow_reading(self) -> None:
        """For an agent that asks before commands. Codex reads inside its sandbox without asking."""
        if self.host.name != "codex":
            self.scratchpad("setup", self.host.table)

    def set_up(self) -> None:
        """Runs `setup`, and does what it leaves to the operator."""
        self.scratchpad("setup", self.host.table)
        if self.host.name == "codex":
            terminal = self.open(["scratchpad", *self.exec_arguments(join=False)])
            terminal.expect("Trust all")
            terminal.press(DOWN, ENTER)
            until(lambda: "trusted_hash" in (self.home / ".codex/config.toml").read_text(), "the hooks being trusted")
            self.kill_everything()

    def scratchpad(self, *arguments: str, expect: int = 0) -> str:
        done = subprocess.run(
            [*self._as_user, "scratchpad", *arguments],
            env=self.env,
            cwd=self.workdir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert done.returncode == expect, done
        return done.stdout

    def new_pad(self) -> str:
        """A pad in which it is the lead's turn."""
        created = self.scratchpad("--json", "pad", "create", "--as", "worker", "--title", "hello", "ready")
        self.pad = str(json.loads(created)["ref"])
        return self.pad

    def post(self, pad: str = "") -> str:
        """Posts, under a new name so that it is always its turn. Returns words that only a read can show."""
        name = uuid.uuid4().hex[:8]
        self.scratchpad("pad", "post", pad or self.pad, "--as", f"lead-{name}", "--title", "news", f"secret-{name}")
        return f"secret-{name}"

    def open(self, argv: Sequence[str], columns: int = 100, modern: bool = False) -> Terminal:
        env = self.env | ({"COLORTERM": "truecolor"} if modern else {})
        self.terminals.append(Terminal([*self._as_user, *argv], env, self.workdir, columns, modern))
        return self.terminals[-1]

    def exec_arguments(self, *arguments: str, options: Sequence[str] = (), join: bool = True) -> list[str]:
        joining = ["--join", self.new_pad(), "--as", "worker"] if join else []
        return ["exec", "--log", *joining, *options, "--", *self.command, *arguments]

    def start(
        self, *arguments: str, join: bool = True, columns: int = 100, modern: bool = False, showing: str = ""
    ) -> Terminal:
        """The agent under `exec`, at its prompt, as `worker` on a new pad."""
        terminal = self.open(["scratchpad", *self.exec_arguments(*arguments, join=join)], columns, modern)
        terminal.expect(showing or self.host.ready)
        if not showing:
            self.await_prompt()
        return terminal

    def relays(self) -> list[Json]:
        relays: list[Json] = json.loads(self.scratchpad("relay", "--json"))
        return relays

    def relay_named(self, name: str) -> Json:
        return next(relay for relay in self.relays() if relay["name"] == name)

    def tasks(self) -> list[Json]:
        tasks: list[Json] = json.loads(self.scratchpad("--json", "pad", "tasks", self.pad))["tasks"]
        return tasks

    def relay(self) -> Json:
        """The relay that watches the newest pad, or else the newest relay."""
        relays = self.relays()
        return ([one for one in relays if any(pad["ref"] == self.pad for pad in one["watching"])] or relays)[-1]

    def log(self) -> str:
        path = Path(self.env.get("SCRATCHPAD_DIR", self.home / ".scratchpad")) / "relay.log"
        return path.read_text() if path.exists() else ""

    def await_prompt(self) -> None:
        until(lambda: self.relay()["agent"] == "at_prompt", "the agent resting at its prompt", 0.2)

    def await_read(self, secret: str) -> None:
        until(lambda: self.model.has_read(secret), f"the agent reading {secret}")

    def have_run(self, terminal: Terminal, command: str) -> str:
        """Has the agent run a command, and returns the output."""
        prompt, before = f"task {len(self.model.script)} please", len(self.model.outputs)
        self.model.script[prompt] = [Run(command)]
        terminal.submit(prompt)
        until(lambda: len(self.model.outputs) > before, f"the output of {command}")
        return self.model.outputs[before]

    def wake(self) -> None:
        """Posts, and requires one nudge that leads to a read."""
        before = len(self.model.nudges)
        self.await_delivery(self.post(), before)

    def await_delivery(self, secret: str, earlier_nudges: int) -> None:
        self.await_read(secret)
        self.await_prompt()
        assert len(self.model.nudges) == earlier_nudges + 1

    def post_and_see_it_held(self) -> str:
        """Posts, and requires that the relay types nothing at all. A native channel may carry the wake meanwhile."""
        logged, typed, nudges = len(self.log()), self.model.typed, self.model.nudges

        def went_natively() -> bool:
            return "sending by the native channel" in self.log()[logged:]

        secret = self.post()
        until(lambda: self.relay()["held"] or went_natively(), "a hold", 0.2)
        time.sleep(TEMPTATION)
        assert "staging" not in self.log()[logged:]
        assert self.model.typed == typed
        assert (self.model.nudges == nudges and self.relay()["held"]) or went_natively()
        return secret

    def processes(self) -> list[int]:
        """Those working in this lab's own folder, including daemons that left the tree."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (entry / "cwd").readlink().is_relative_to(self.root):
                    found.append(int(entry.name))
        return found

    def commands(self) -> list[str]:
        return [proc(pid, "cmdline") for pid in self.processes()]

    def kill_agent(self, relay: Json) -> None:
        """As a crash would."""
        children = (pid for pid in self.processes() if f"\nPPid:\t{relay['pid']}\n" in proc(pid, "status"))
        os.killpg(next(pid for pid in children if os.getpgid(pid) == pid), signal.SIGKILL)

    def kill_everything(self) -> None:
        # Stopped first, so that no relay sees its agent end.
        while pids := self.processes():
            for number, pid in itertools.product((signal.SIGSTOP, signal.SIGKILL), pids):
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
            time.sleep(0.05)

    def describe(self) -> str:
        screens = [terminal.text().rstrip() for terminal in self.terminals]
        for relay in self.relays():
            screens.append(json.dumps(relay, ensure_ascii=False))
            if relay["detached"]:
                screens.append(self.scratchpad("relay", "screen", str(relay["pid"])))
        heard = f"prompts: {self.model.prompts[-8:]}\noutputs: {[text[:600] for text in self.model.outputs[-4:]]}"
        return "\n".join([*screens, heard, *self.alerts(), *self.log().splitlines()[-15:]])

    def close(self) -> None:
        self.kill_everything()
        for terminal in self.terminals:
            terminal.close()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        shutil.rmtree(self.root, ignore_errors=True)
