"""Gymnasium and PettingZoo. Importing anything here needs the extra `rl`."""

from importlib.util import find_spec

from ...wire.errors import UsageError

for _package in ("gymnasium", "pettingzoo"):
    if find_spec(_package) is None:
        raise UsageError(
            f"this needs {_package}, which comes with worldcode's extra rl",
            "run pip install '.[rl]' in worldcode's folder, or pip install 'worldcode[rl] @ git+URL' with its git URL",
        )
