"""What every request must pass, and the headers that every answer carries."""

import hmac
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..wire.errors import UsageError
from .rendering import failure

LARGEST_BODY = 5_000_000
_READS = ("GET", "HEAD")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Access(NamedTuple):
    port: int
    token: str
    read_only: bool

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    @property
    def cookie(self) -> str:
        """A browser shares cookies between ports, so two servers need two names."""
        return f"worldcode-{self.port}"

    def is_host(self, host: str) -> bool:
        ports = (f":{self.port}", "") if self.port == 80 else (f":{self.port}",)
        return host in [name + port for name in ("127.0.0.1", "localhost") for port in ports]

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self.token.encode())


def _is_asset(request: Request) -> bool:
    """The package's own files hold no secret, and the page that asks for the token needs them."""
    return request.method in _READS and request.scope["path"].startswith("/static/")


def _is_foreign(request: Request) -> bool:
    """Another site may link here. It may not fetch, embed or send."""
    headers, own = request.headers, f"http://{request.headers['host']}"
    if request.method not in _READS:
        return headers.get("origin") != own
    is_embedded = (
        headers.get("sec-fetch-site") in ("same-site", "cross-site") and headers.get("sec-fetch-dest") != "document"
    )
    return headers.get("origin", own) != own or is_embedded


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if _is_asset(request) else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"cache-control": caching})
            await send(message)

        await (self._intercept(request) or self.app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        access, headers = self.access, request.headers

        def refuse(status: int, message: str, hint: str) -> Response:
            return failure(request, status, UsageError(message, hint))

        reopen = "open the address that worldcode serve printed; it is new at each launch"
        if not access.is_host(headers.get("host", "")):
            return refuse(403, "this server answers only to its loopback address", reopen)
        if _is_foreign(request):
            return refuse(403, "this request did not come from worldcode's own page", reopen)
        if request.method in _READS and access.is_token(request.query_params.get("token", "")):
            return self._admit(request)
        if not _is_asset(request) and not access.is_token(request.cookies.get(access.cookie, "")):
            return refuse(401, "this page needs the token of the running server", reopen)
        if request.method in _READS:
            return None
        if access.read_only:
            return refuse(403, "this server is read-only", "start worldcode serve without --read-only")
        length = headers.get("content-length", "")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > LARGEST_BODY:
            return refuse(413, f"a request must state its length, of at most {LARGEST_BODY:,} bytes", "")
        return None

    def _admit(self, request: Request) -> Response:
        """The token moves into a cookie, so that it is in no address that someone might pass on."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(self.access.cookie, self.access.token, httponly=True, samesite="strict")
        return response
