"""A relay in front of the tests' server, which counts round trips and can fail as a network does."""

import selectors
import socket
import threading
from dataclasses import dataclass

_FIELDS = b"SFATAL\0VFATAL\0C57P01\0Mthe relay's server is shutting down\0\0"
_FAREWELL = b"E" + (len(_FIELDS) + 4).to_bytes(4) + _FIELDS


@dataclass
class _Connection:
    client: socket.socket
    server: socket.socket
    is_doomed: bool = False  # the fault has struck its last request
    answer: bytes = b""  # to that request, held back from the client


class Relay:
    """Passes connections on to the server at `port`, and counts their round trips in `trips`.

    `fault` strikes at the `at`th request that waits for an answer, counted from when `trips` was last reset.

    "request" loses the request, "answer" loses its answer, and "silence" loses the answer and never tells the server.
    With "farewell" the answer breaks off with the notice of a server that is shutting down.
    """

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.trips = self.faults = 0
        self.at = self.fault = None
        self._events = selectors.DefaultSelector()
        self._events.register(self._listener, selectors.EVENT_READ)
        self._sockets = [self._listener]
        self._stopping = False
        self._thread = threading.Thread(target=self._serve)

    def url(self, direct):
        """The same place as the URL `direct`, through the relay."""
        relayed = direct.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        return f"{relayed}&sslmode=disable&gssencmode=disable"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()
        for end in (*self._sockets, self._events):
            end.close()

    def _serve(self):
        while not self._stopping:
            for key, _ in self._events.select(0.02)[:1]:
                if key.data is None:
                    self._accept()
                else:
                    self._pass_on(key.fileobj, key.data)

    def _accept(self):
        client, _ = self._listener.accept()
        server = socket.create_connection(("127.0.0.1", self._port))
        connection = _Connection(client, server)
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._events.register(end, selectors.EVENT_READ, connection)
            self._sockets.append(end)

    def _pass_on(self, end, connection):
        try:
            data = end.recv(1 << 20)
            if not data:
                self._cut(connection)
            elif end is connection.server:
                self._answer(connection, data)
            else:
                if b"S\0\0\0\4" in data[-10:]:  # the protocol's Sync, after which the client waits
                    self.trips += 1
                    if self.trips == self.at:
                        connection.is_doomed = True
                        self.faults += 1
                if connection.is_doomed and self.fault == "request":
                    self._cut(connection)
                else:
                    connection.server.sendall(data)
        except ConnectionError:
            self._cut(connection)

    def _answer(self, connection, data):
        if not connection.is_doomed:
            connection.client.sendall(data)
            return
        connection.answer += data
        if connection.answer[-6:-1] == b"Z\0\0\0\5":  # the server has done all that was asked
            if self.fault == "farewell":
                connection.client.sendall(connection.answer[:-6] + _FAREWELL)
            self._cut(connection, self.fault == "silence")

    def _cut(self, connection, silently=False):
        self._events.unregister(connection.client)
        self._events.unregister(connection.server)
        connection.client.close()
        if not silently:
            connection.server.close()
