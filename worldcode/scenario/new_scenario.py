"""Starts a user's own scenario, as a copy of the files in scaffold/."""

from pathlib import Path

from ..protocol.errors import UsageError

_SCAFFOLD = Path(__file__).with_name("scaffold")
_FILES = ("world.py", "scenario.toml")


def create(folder: Path) -> list[Path]:
    """Write the files into `folder`, and give their paths. Nothing is written if any of them exists."""
    paths = [folder / name for name in _FILES]
    for path in paths:
        if path.exists():
            raise UsageError(f"{path} already exists", "name a new folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.write_bytes((_SCAFFOLD / path.name).read_bytes())
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    return paths
