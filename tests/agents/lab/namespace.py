"""Keeps agents away from every network but loopback."""

import socket


def require_only_loopback() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("agents run only in a network namespace of their own; use tests/agents/run")
