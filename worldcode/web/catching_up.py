"""Applies many changes in a row. In a large world most of each is columns that the next one overwrites."""

from typing import Any

from worldcode_vm import deltas

Path = tuple[str, ...]

_WIDEST = 50  # keys in a change that are looked through for tables


class CatchUp:
    """Columns are merged, and written only when something else touches their table, or at the end."""

    def __init__(self, state: Any) -> None:
        self._state = state
        self._held: dict[Path, tuple[Any, dict[str, dict[Any, Any]]]] = {}

    def apply(self, change: dict[str, Any]) -> None:
        self._apply(self._state, change, ())

    def finish(self) -> Any:
        self._write_within(())
        return self._state

    def _apply(self, target: Any, change: dict[str, Any], path: Path) -> None:
        if type(target) is not dict or len(change) > _WIDEST or path in self._held:
            self._write_within(path)
            return deltas.apply(target, change)
        for key, step in change.items():
            below = (*path, key)
            if type(step) is dict:
                self._apply(target[key], step, below)
            elif type(step) is list and len(step) == 2 and step[0] == {} and type(step[1]) is dict:
                if below not in self._held:
                    self._write_within(below)
                columns = self._held.setdefault(below, (target[key], {}))[1]
                for field, (keys, values) in step[1].items():
                    columns.setdefault(field, {}).update(zip(keys, values, strict=True))
            else:
                self._write_within(below)
                deltas.apply(target, {key: step})

    def _write_within(self, path: Path) -> None:
        for held in [held for held in self._held if held[: len(path)] == path]:
            table, columns = self._held.pop(held)
            deltas.apply([table], {"0": [{}, {field: [cells, cells.values()] for field, cells in columns.items()}]})
