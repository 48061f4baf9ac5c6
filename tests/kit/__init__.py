"""What the SSH tests and the benchmarks share: a throwaway machine, a plain agent, and a private sshd."""

from .machine import Machine, until
from .network import Network
from .sshd import Sshd

__all__ = ["Machine", "Network", "Sshd", "until"]
