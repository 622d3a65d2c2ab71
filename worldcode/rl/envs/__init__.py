"""Gymnasium and PettingZoo. Importing anything here needs the extra `rl`."""

from importlib.util import find_spec

from ...protocol.errors import missing_extra

for _package in ("gymnasium", "pettingzoo"):
    if find_spec(_package) is None:
        raise missing_extra(_package, "rl")
