"""A relay in front of the tests' server, which counts round trips and can fail as a network does."""

import selectors
import socket
import threading

_FIELDS = b"SFATAL\0VFATAL\0C57P01\0Mthe relay's server is shutting down\0\0"
_FAREWELL = b"E" + (len(_FIELDS) + 4).to_bytes(4) + _FIELDS


class Relay:
    """`fault` strikes at the `at`th request that waits for an answer, counted from when `trips` was last reset.

    "request" loses the request, "answer" loses its answer, and "silence" loses the answer and never tells the server.
    With "farewell" the answer breaks off with the notice of a server that is shutting down.
    """

    def __init__(self, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.trips, self.at, self.fault, self.faults = 0, None, None, 0
        self._events = selectors.DefaultSelector()
        self._events.register(self._listener, selectors.EVENT_READ)
        self._sockets, self._stopping = [self._listener], False
        self._thread = threading.Thread(target=self._serve)

    def url(self, direct):
        own = direct.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        return f"{own}&sslmode=disable&gssencmode=disable"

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
        client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
        pair = {"client": client, "server": server, "doomed": False, "answer": b""}
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._events.register(end, selectors.EVENT_READ, pair)
            self._sockets.append(end)

    def _pass_on(self, end, pair):
        try:
            data = end.recv(1 << 20)
            if not data:
                self._cut(pair)
            elif end is pair["server"]:
                self._answer(pair, data)
            else:
                if b"S\0\0\0\4" in data[-10:]:  # the protocol's Sync, after which the client waits
                    self.trips += 1
                    if self.trips == self.at:
                        pair["doomed"], self.faults = True, self.faults + 1
                if pair["doomed"] and self.fault == "request":
                    self._cut(pair)
                else:
                    pair["server"].sendall(data)
        except ConnectionError:
            self._cut(pair)

    def _answer(self, pair, data):
        if not pair["doomed"]:
            pair["client"].sendall(data)
            return
        pair["answer"] += data
        if pair["answer"][-6:-1] == b"Z\0\0\0\5":  # the server has done all that was asked
            if self.fault == "farewell":
                pair["client"].sendall(pair["answer"][:-6] + _FAREWELL)
            self._cut(pair, self.fault == "silence")

    def _cut(self, pair, silently=False):
        for side in ("client", "server"):
            self._events.unregister(pair[side])
            if side == "client" or not silently:
                pair[side].close()
