"""What every request must pass, and the headers that every answer carries.

The token is the password of HTTP's Basic scheme, which a browser keeps for one host and port. A cookie would not do:
a browser sends it to every port of the host, and so to any other server on this machine.
"""

import hmac
from base64 import b64decode
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..protocol.errors import UsageError
from .renderer import render, render_error

LARGEST_BODY = 5_000_000
_READ_METHODS = ("GET", "HEAD")
_SIGN_IN = "/sign-in"  # at the root, so that the browser sends the password to every path unasked
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Access(NamedTuple):
    """Where the server listens, the token that it asks for, and whether it takes writes."""

    port: int
    token: str
    read_only: bool

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    def is_host(self, host: str) -> bool:
        ports = (f":{self.port}", "") if self.port == 80 else (f":{self.port}",)
        return host in [name + port for name in ("127.0.0.1", "localhost") for port in ports]

    def is_token(self, candidate: str) -> bool:
        return hmac.compare_digest(candidate.encode(errors="replace"), self.token.encode())


def _password(request: Request) -> str:
    """The request's Basic password, or "" if it has none that can be read."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        return b64decode(encoded).decode().partition(":")[2] if scheme.lower() == "basic" else ""
    except ValueError:
        return ""


def _is_asset(request: Request) -> bool:
    """Whether it reads a static file. Those hold no secret, and the page that asks for the token needs them."""
    return request.method in _READ_METHODS and request.scope["path"].startswith("/static/")


def _is_foreign(request: Request) -> bool:
    """Whether another site fetches, embeds or sends something. A plain link from one is allowed."""
    headers = request.headers
    own_origin = f"http://{headers['host']}"
    if request.method not in _READ_METHODS:
        return headers.get("origin") != own_origin
    is_embedded = (
        headers.get("sec-fetch-site") in ("same-site", "cross-site") and headers.get("sec-fetch-dest") != "document"
    )
    return headers.get("origin", own_origin) != own_origin or is_embedded


class Guard:
    """Middleware that lets only permitted requests reach `app`, and adds the security headers to every response."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if _is_asset(request) else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"cache-control": caching})
            await send(message)

        responder = self._intercept(request) or self.app
        await responder(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """The guard's own response, which refuses or signs in; or None if the request may go on."""
        access = self.access
        headers = request.headers

        def refuse(status: int, message: str, hint: str) -> Response:
            return render_error(request, status, UsageError(message, hint))

        reopen_hint = "open the address that worldcode serve printed; it is new at each launch"
        if not access.is_host(headers.get("host", "")):
            return refuse(403, "this server answers only to its loopback address", reopen_hint)
        if _is_foreign(request):
            return refuse(403, "this request did not come from worldcode's own page", reopen_hint)
        if request.method in _READ_METHODS and access.is_token(request.query_params.get("token", "")):
            return render("sign-in.html")  # it moves the token out of the address, which someone might pass on
        is_signed_in = access.is_token(_password(request))
        if request.method in _READ_METHODS and request.scope["path"] == _SIGN_IN:
            # Only here is a password asked for. Anywhere else, the browser would put that question to its user.
            challenge = {"www-authenticate": 'Basic realm="worldcode"'}
            return Response(status_code=204) if is_signed_in else Response(status_code=401, headers=challenge)
        if not is_signed_in and not _is_asset(request):
            return refuse(401, "this page needs the token of the running server", reopen_hint)
        if request.method in _READ_METHODS:
            return None
        if access.read_only:
            return refuse(403, "this server is read-only", "start worldcode serve without --read-only")
        length = headers.get("content-length", "")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > LARGEST_BODY:
            return refuse(413, f"a request must state its length, of at most {LARGEST_BODY:,} bytes", "")
        return None
