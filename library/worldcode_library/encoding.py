"""How objects are encoded and named. Changing anything here changes every id.

An object is a kind and a body. Its id is the SHA-256 of the kind, a line feed and the body. A source's
body is UTF-8 text. Every other body is JSON with no spaces, ASCII only, floats in their shortest exact form,
and keys in their own order, because the order of a dict is part of the state.
"""

import json
import re
from hashlib import sha256
from typing import Any

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
_NAME = re.compile("[0-9a-f]{64}")


def encode(value: Any) -> bytes:
    """`value` as the JSON body of an object."""
    return _encode(value).encode()


def name(kind: str, body: bytes) -> str:
    """The id of the object with this kind and body."""
    return sha256(kind.encode() + b"\n" + body).hexdigest()


def is_name(value: object) -> bool:
    """Whether `value` has the form of an id."""
    return isinstance(value, str) and _NAME.fullmatch(value) is not None


def encode_row(*columns: Any) -> bytes:
    """The bytes that a row's seal is taken over."""
    return encode([column.hex() if isinstance(column, bytes) else column for column in columns])


def seal(*columns: Any) -> bytes:
    """A checksum for a row that is not an object, so that `verify` covers it too."""
    return sha256(encode_row(*columns)).digest()[:8]
