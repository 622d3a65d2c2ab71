"""The `openai` clients for one server: one for each call that is under way."""

import ssl
from collections.abc import Callable
from functools import cache
from http.cookiejar import CookieJar

import httpx2
import openai


@cache
def _certificates() -> ssl.SSLContext:
    """Loaded once. Each client would load them afresh, which takes longer than a short run.

    Plain HTTP seldom needs them.
    """
    return ssl.create_default_context()


class Connections:
    """Lends each call a client of its own, with the connection that it keeps open.

    A shared client polls all its idle connections before and after each call, so its cost grows with their number.
    """

    def __init__(self, new_client: Callable[..., openai.OpenAI], is_plain_http: bool, timeout: float) -> None:
        self._new_client = new_client
        # The client's own retries would also repeat a request that failed for lack of quota.
        # For each of these that a call leaves out, it would make a deep copy of the default.
        self._options: openai.RequestOptions = {"max_retries": 0, "timeout": timeout, "headers": {}}
        self._urls: dict[str, str] = {}  # by path
        self._certificates = _certificates() if is_plain_http else httpx2.create_ssl_context()
        self._cookies = CookieJar()  # shared, as a load balancer may route by them
        self._all: list[openai.OpenAI] = []
        self._idle = [self._open()]
        self.base_url = self._all[0].base_url

    def _open(self) -> openai.OpenAI:
        transport = openai.DefaultHttpxClient(verify=self._certificates, cookies=self._cookies)
        self._all.append(client := self._new_client(http_client=transport))
        return client

    def _url(self, path: str) -> str:
        """The whole URL for a path. Given only the path, the client would join the two anew for each call."""
        if path not in self._urls:
            raw_path = self.base_url.raw_path + path.lstrip("/").encode()
            self._urls[path] = str(self.base_url.copy_with(raw_path=raw_path))
        return self._urls[path]

    def post(self, path: str, body: bytes) -> str:
        """Send JSON once, and give the text of the answer. Raises the `openai` package's errors."""
        try:
            client = self._idle.pop()  # the one used last, whose connection is freshest
        except IndexError:
            client = self._open()
        try:
            return client.post(self._url(path), content=body, cast_to=httpx2.Response, options=self._options).text
        finally:
            self._idle.append(client)

    def close(self) -> None:
        for client in self._all:
            client.close()
