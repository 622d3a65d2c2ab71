"""The format of messages on a pipe: a JSON object, whose top-level bytes travel beside it unparsed."""

import json
from collections.abc import Mapping
from typing import IO, Any

Frame = dict[str, Any]  # one message, before it is given a type

OUT_OF_MEMORY = 70  # a worker's exit status, when it cannot even send a frame
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
_LARGEST = 1 << 30


def encode(value: object) -> bytes:
    """Compact JSON: the same bytes as the library's encoding, which the worker does not load."""
    return _encode(value).encode()


def send(pipe: IO[bytes], message: Mapping[str, object]) -> None:
    """Write one frame: the length of its header, the header as JSON, then each value that is bytes."""
    blobs = {key: value for key, value in message.items() if isinstance(value, bytes)}
    fields = {key: value for key, value in message.items() if key not in blobs}
    header = encode([fields, {key: len(blob) for key, blob in blobs.items()}])
    pipe.write(b"".join([len(header).to_bytes(4, "little"), header, *blobs.values()]))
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
