"""Messages between host and worker: a JSON object, whose top-level bytes travel beside it unparsed."""

import json
from typing import IO, Any

OUT_OF_MEMORY = 70  # a worker's exit status, when it cannot even send a frame
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
_LARGEST = 1 << 30


def encode(value: Any) -> bytes:
    """The same bytes as the library's encoding, which the worker does not load."""
    return _encode(value).encode()


def send(pipe: IO[bytes], message: dict[str, Any]) -> None:
    blobs = {key: value for key, value in message.items() if isinstance(value, bytes)}
    rest = {key: value for key, value in message.items() if key not in blobs}
    header = encode([rest, {key: len(blob) for key, blob in blobs.items()}])
    pipe.write(b"".join([len(header).to_bytes(4, "little"), header, *blobs.values()]))
    pipe.flush()


def _read(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size) if 0 <= size <= _LARGEST else b""
    if len(data) != size:
        raise EOFError
    return data


def receive(pipe: IO[bytes]) -> dict[str, Any]:
    message, sizes = json.loads(_read(pipe, int.from_bytes(_read(pipe, 4), "little")))
    return {**message, **{key: _read(pipe, size) for key, size in sizes.items()}}
