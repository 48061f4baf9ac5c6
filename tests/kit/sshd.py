"""A real sshd on loopback, with keys made for it, that logs in to one Machine."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

from .machine import Machine, until
from .network import Network


def make_key(path: Path) -> str:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class Sshd:
    def __init__(self, server: Machine, one_way: float = 0.0):
        self.server, folder = server, server.home / "sshd"
        folder.mkdir()
        self.host_key, self.authorized_keys = make_key(folder / "host"), folder / "authorized_keys"
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": self.authorized_keys,
            "PidFile": "none",
            "StrictModes": "no",
            "PermitUserRC": "no",
            "SetEnv": " ".join(f"{name}={value}" for name, value in server.env.items()),
        }
        (folder / "config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        log = folder / "log"
        program = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin") or "sshd"
        self._process = subprocess.Popen([program, "-D", "-f", folder / "config", "-E", log], env={})
        until(lambda: log.exists() and "Server listening" in log.read_text(), "sshd")
        self.network = Network(port, one_way)

    def admit(self, client: Machine, key_options: str = "") -> None:
        self.admit_home(client.home, client.programs, client.env, key_options)

    def admit_home(self, home: Path, programs: Path, env: dict[str, str], key_options: str = "") -> None:
        """Gives the client a key, a config in which this host is `build`, and the store's address."""
        folder = home / ".ssh"
        folder.mkdir()
        with self.authorized_keys.open("a") as keys:
            keys.write(f"{key_options} {make_key(folder / 'key')}".lstrip())
        (folder / "known_hosts").write_text(f"build {self.host_key}")
        settings = {
            "HostName": "127.0.0.1",
            "Port": self.network.port,
            "HostKeyAlias": "build",
            "IdentityFile": folder / "key",
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": folder / "known_hosts",
        }
        (folder / "config").write_text("Host *\n" + "".join(f"  {key} {value}\n" for key, value in settings.items()))
        # ssh finds its config through the password database, whatever HOME says.
        (programs / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder / "config"} "$@"\n')
        (programs / "ssh").chmod(0o755)
        env["SCRATCHPAD_DIR"] = f"ssh://build{self.server.store}"

    def close(self) -> None:
        self.network.close()
        self._process.terminate()
        self._process.wait()
