"""Where a draft is kept. It writes only files that it opened, and that nobody has edited since."""

import os
from contextlib import suppress
from pathlib import Path

from ..protocol.errors import UsageError


class DraftFolder:
    """The folder of a new scenario. It is opened at once, so that a bad path costs no call to a model."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.world, self.scenario = path / "world.py", path / "scenario.toml"
        self._written: dict[Path, bytes] = {}
        for file in (self.world, self.scenario):
            if os.path.lexists(file):
                raise UsageError(f"{file} already exists", "name a new folder")
        self._is_new = not os.path.lexists(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot write to {path}: {error.strerror}") from None
        if not os.access(path, os.W_OK | os.X_OK):
            raise UsageError(f"cannot write to {path}: permission denied")

    @property
    def files(self) -> list[str]:
        return list(map(str, self._written))

    def write(self, file: Path, text: str) -> None:
        """Write `file`, unless someone else has made or edited it."""
        data = text.encode()
        before = self._written.get(file)
        try:
            if before is None:
                with file.open("xb") as opened:
                    opened.write(data)
            elif before != data:
                if file.read_bytes() != before:
                    raise UsageError(f"{file} was edited during the draft, so it is left as it is", "name a new folder")
                file.write_bytes(data)
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}") from None
        self._written[file] = data

    def remove_if_unused(self) -> None:
        if self._is_new and not self._written:
            with suppress(OSError):
                self.path.rmdir()
