"""What the Python tests and the benchmarks share: a throwaway machine, a plain agent, and a private sshd."""

from .machine import PATIENCE, Machine, until
from .network import Network
from .sshd import Sshd

__all__ = ["PATIENCE", "Machine", "Network", "Sshd", "until"]
