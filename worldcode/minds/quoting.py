"""Sets others' words apart, so that they cannot pass for a part of a prompt."""

import json
import re
from typing import Any

# Spelt out, as `str.isprintable` differs between versions of Python.
_UNSEEN = re.compile("[\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]")
_PLAIN = re.compile(r"(?!(?:true|false|null)\Z)[A-Za-z_][A-Za-z0-9_.-]{0,39}")


def quoted(value: Any) -> str:
    """As JSON on one line."""
    return _UNSEEN.sub(lambda found: json.dumps(found[0])[1:-1], json.dumps(value, ensure_ascii=False))


def bare(value: Any) -> str:
    """As `quoted`, but one plain word stands as it is."""
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else quoted(value)


def fence_for(source: str) -> str:
    """One that nothing in `source` can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
