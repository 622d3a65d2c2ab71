"""The format of messages on a pipe: a JSON object, whose top-level bytes travel beside it unparsed."""

import json
import re
from collections.abc import Mapping
from typing import IO, Any

import msgspec

Frame = dict[str, Any]  # one message, before it is given a type

OUT_OF_MEMORY = 70  # a worker's exit status, when it cannot even send a frame
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
_encode_into = msgspec.json.Encoder().encode_into  # its `encode` crashes the process if memory runs out
_EXPONENT = re.compile(rb"e(?<=\de)[-+]?\d+(?![^,\]}\"])")  # it starts with a letter, which is quick to search for
_LARGEST, _MOST_JOINED = 1 << 30, 1 << 20  # bytes


def encode(value: object, is_finite: bool = False) -> bytes:
    """Plain data as compact JSON: the same bytes as the library's encoding, which the worker does not load.

    msgspec is several times as fast as `json`, so its bytes are used unless they hold something that it spells its own
    way. One such thing is null, which it writes for NaN too, unless the caller knows that every number `is_finite`.
    It would take a set, and would not keep an OrderedDict's order, so what may hold those must be made plain first.
    """
    body = bytearray()
    try:
        _encode_into(value, body)
    except (TypeError, ValueError, RecursionError):  # as for a lone surrogate, a subclass of str, or None as a key
        return _encode(value).encode()
    has_unescaped_text = not body.isascii() or b"\x7f" in body
    may_hide_nan = not is_finite and (b"null" in body or b'nan":' in body or b'inf":' in body)
    if has_unescaped_text or may_hide_nan or b"0.0000" in body or _EXPONENT.search(body):
        del body  # it may be as large as the state
        return _encode(value).encode()
    return bytes(body)


def send(pipe: IO[bytes], message: Mapping[str, object]) -> None:
    """Write one frame: the length of its header, the header as JSON, then each value that is bytes."""
    blobs = {key: value for key, value in message.items() if isinstance(value, bytes)}
    fields = {key: value for key, value in message.items() if key not in blobs}
    # A caller's own values may be among the fields, and only `json` refuses all that is not plain data.
    header = _encode([fields, {key: len(blob) for key, blob in blobs.items()}]).encode()
    pieces = [len(header).to_bytes(4, "little"), header, *blobs.values()]
    # One write is quickest, but joining a large world's sections would hold them twice.
    pipe.writelines(pieces if sum(map(len, pieces)) > _MOST_JOINED else [b"".join(pieces)])
    pipe.flush()


def _read(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size) if 0 <= size <= _LARGEST else b""
    if len(data) != size:
        raise EOFError
    return data


def receive(pipe: IO[bytes]) -> Frame:
    """Read one frame. Raises EOFError if the other end has gone."""
    header_size = int.from_bytes(_read(pipe, 4), "little")
    fields, blob_sizes = json.loads(_read(pipe, header_size))
    blobs = {key: _read(pipe, size) for key, size in blob_sizes.items()}
    return {**fields, **blobs}
