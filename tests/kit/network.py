"""A stretch of network on loopback that can be slow, cut or silent."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue


class Network:
    def __init__(self, target_port: int, one_way: float = 0.0):
        self.target_port, self.one_way = target_port, one_way
        #: New connections are refused.
        self.down = False
        #: Bytes vanish, and nothing is closed.
        self.silent = False
        #: Bytes from the server vanish.
        self.deaf = False
        self.connections = 0
        self._sockets: list[socket.socket] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Closes every connection."""
        sockets, self._sockets = self._sockets, []
        for end in sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.down:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self.target_port))
                self.connections += 1
                self._sockets += [client, server]
                for source, sink in ((client, server), (server, client)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    wire: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
                    threading.Thread(target=self._take, args=(source, wire, source is server), daemon=True).start()
                    threading.Thread(target=self._give, args=(sink, wire), daemon=True).start()

    def _take(self, source: socket.socket, wire: SimpleQueue[tuple[float, bytes]], from_server: bool) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.silent and not (self.deaf and from_server):
                    wire.put((time.monotonic() + self.one_way, data))
        if not self.silent:
            wire.put((0.0, b""))

    @staticmethod
    def _give(sink: socket.socket, wire: SimpleQueue[tuple[float, bytes]]) -> None:
        with suppress(OSError):
            while (packet := wire.get())[1]:
                time.sleep(max(0.0, packet[0] - time.monotonic()))
                sink.sendall(packet[1])
            sink.shutdown(socket.SHUT_RDWR)
