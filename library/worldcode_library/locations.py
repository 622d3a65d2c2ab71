"""Where a store is: a file, or a PostgreSQL URL. Nothing that is said of a place shows its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from .errors import Unreadable

_HOST = r"(?:\[[^\]/?@]*\]|[^:/?@,\[]*)(?::[0-9]*)?"
_URL = (
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<user>[^:@/]*)(?::[^@/]*)?@)?"
    rf"(?P<path>{_HOST}(?:,{_HOST})*(?:/[^?@]*)?)(?:\?(?P<query>[^@]*))?"
)
# Taken for a file's name, each of these could end up in a message or on the disk with its password.
_MEANT_FOR_A_SERVER = (
    r"(?is).*://|\W*postgres(?:ql)?(?::|//)"
    r"|(?![a-z]:[/\\])[^/\\:]+:.*@"  # user:password@host, but no Windows drive
    r"|(?:.*[\s?&;])?password\s*="
)
_SHOWN = ("host", "hostaddr", "port", "dbname", "user", "service", "schema", "sslmode", "sslrootcert")
_FORM = "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
_PATIENCE = 60


@dataclass(frozen=True)
class Url:
    """A parsed PostgreSQL URL. `for_libpq` lacks the parameters that are worldcode's own."""

    name: str  # with no password
    schema: str
    patience: float  # seconds to wait for a server that has gone away
    with_password: str = field(repr=False)
    for_libpq: str = field(repr=False)


def malformed() -> Unreadable:
    """The error for a bad URL. It shows no part of it, since there is no telling which part is the password."""
    escapes = "in a password, write @ as %40, / as %2F, ? as %3F, & as %26, % as %25 and a space as %20"
    return Unreadable("the repository's URL is malformed, or has an unknown parameter", f"{_FORM}; {escapes}")


def is_for_a_server(place: str | Path) -> bool:
    """Whether `place` seems meant as a URL, even a malformed one, and so must not be taken for a file's name."""
    text = os.fspath(place)
    return any(mark in text for mark in (":", "=", "//")) and re.match(_MEANT_FOR_A_SERVER, text) is not None


def url(place: str | Path) -> Url:
    """Parse a PostgreSQL URL, or raise Unreadable."""
    text = os.fspath(place)
    if not text.startswith(("postgresql://", "postgres://")):
        hint = f"{_FORM}, as text; or start a file's name with ./"
        raise Unreadable("a repository is a file or a postgresql:// URL, and this looks like neither", hint)
    parts = re.fullmatch(_URL, text)
    # libpq would take all before an @ for the user, even `host?password=`.
    if parts is None or not text.isprintable() or ("@" in text and re.search(r"\?.*=", text.partition("@")[0])):
        raise malformed()
    pairs = [(unquote(pair.partition("=")[0]), pair) for pair in (parts["query"] or "").split("&") if pair]
    values = {key: unquote(pair.partition("=")[2]) for key, pair in pairs}
    schema, patience = values.get("schema", "worldcode"), values.get("reconnect", str(_PATIENCE))
    if not re.fullmatch(r"(?!pg_)[a-z_][a-z0-9_]{0,62}", schema):
        raise Unreadable("the URL's schema must be up to 63 of a-z, 0-9 and _, and start with neither a digit nor pg_")
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", patience):
        raise Unreadable("the URL's reconnect must be a number of seconds")
    user = f"{parts['user']}@" if parts["user"] else ""
    name = _joined(parts["scheme"] + user + parts["path"], [pair for key, pair in pairs if key in _SHOWN])
    for_libpq = _joined(text[: parts.end("path")], [pair for key, pair in pairs if key not in ("schema", "reconnect")])
    return Url(name, schema, float(patience), text, for_libpq)


def _joined(start: str, pairs: list[str]) -> str:
    return f"{start}?{'&'.join(pairs)}" if pairs else start


def display_name(place: str | Path) -> str:
    """Any place, however malformed, in a form that is fit for a message."""
    try:
        return url(place).name if is_for_a_server(place) else os.fspath(place)
    except Unreadable:
        return "(a malformed URL)"
