"""Where a repository is: a file, or a URL of a PostgreSQL server."""

import os
from pathlib import Path

from worldcode_library import locations

Place = str | os.PathLike[str]

DEFAULT = ".worldcode"


def locate(repo: Place | None) -> str | Path:
    """The file's path, or the URL as text. With no `repo`, it is what WORLDCODE_REPO names, or else the default."""
    name = os.fspath(repo or os.environ.get("WORLDCODE_REPO") or DEFAULT)
    if locations.is_for_a_server(name):
        return locations.url(name).with_password
    path = Path(os.path.expanduser(name))
    if locations.is_for_a_server(path):  # such as ./postgres:x, which Path has stripped of its ./
        path = path.absolute()
    return path / DEFAULT if os.path.isdir(path) else path


def without_password(url: str) -> str:
    """A repository's URL as messages and records may quote it."""
    return locations.display_name(url)
