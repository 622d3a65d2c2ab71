"""Copies branches between repositories, all or none."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from worldcode_library.store import Store
from worldcode_library.transfer import transfer

from ..history import refs
from ..protocol.errors import HistoryError, UsageError


def moves(source: Store, branch: str | None, name: str | None) -> dict[str, str]:
    """Each branch to be copied, and its name where it arrives."""
    found = list(source.branches()) if branch is None and name is None else [branch or "main"]
    for own in found:
        refs.check_branch_name(name or own)
        refs.head(source, own)
    return {own: name or own for own in found}


def copy(source: Store, target: Store, names: dict[str, str]) -> list[dict[str, Any]]:
    if source.db.identity() == target.db.identity():
        raise UsageError("the two repositories are the same")
    with target.transaction(durable=True):
        moved = [transfer(source, target, own, name) for own, name in names.items()]
    return [
        {
            "branch": row.branch,
            "commit": row.head,
            "commits": row.commits,
            "objects": row.objects,
            "records": row.records,
        }
        for row in moved
    ]


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    """A new repository is made in a folder of its own, so that it appears whole, as one file, or not at all."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".pushing-") as folder:
            draft = Path(folder, path.name)
            yield draft
            if os.path.exists(f"{draft}-wal") or os.path.lexists(path):
                raise HistoryError(f"cannot finish {path}", "the disk is full, or another process has just made it")
            draft.rename(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def target_at(place: str | Path) -> Iterator[Store]:
    """It is made if need be."""
    if isinstance(place, str) or os.path.lexists(place):
        with closing(Store(place, create=True)) as target:
            yield target
    else:
        with _drafted(place) as draft, closing(Store(draft, create=True)) as target:
            yield target
