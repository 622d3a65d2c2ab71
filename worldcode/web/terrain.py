"""A Grid or a TileMap, found in a state by its shape and read as one kind of thing."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Point = tuple[int, int]

WALL = "#"
_GRID = {"width": int, "height": int, "sight": int, "sites": dict, "layers": dict}
_TILES = {"rows": list, "areas": dict, "objects": dict, "sight": int, "sites": dict}
_SITE = re.compile(r"([0-9]{1,6}),([0-9]{1,6})")
_MOST, _WIDEST = 4, 50  # maps in a state, and keys in a value that is looked through for them
_LONGEST = 250_000  # cells along one side


class Terrain(NamedTuple):
    name: str
    width: int
    height: int
    sight: int
    sites: dict[str, Any]  # where each thing stands
    layers: dict[str, list[float]]
    rows: list[str]  # a Grid has none
    areas: dict[str, str]
    objects: dict[str, str]
    routes: dict[str, list[str]]

    def point(self, site: Any) -> Point | None:
        """A world may write anything there, and what is no site is not drawn."""
        found = _SITE.fullmatch(site) if isinstance(site, str) else None
        x, y = (int(found[1]), int(found[2])) if found else (self.width, self.height)
        return (x, y) if x < self.width and y < self.height else None

    def sees(self, eye: Point, other: Point) -> bool:
        """As the parts' own `sees`, which only a worker may run."""
        (x, y), dx, dy = eye, other[0] - eye[0], other[1] - eye[1]
        steps = max(abs(dx), abs(dy))
        return steps <= self.sight and not any(
            self.rows[y + (dy * at + steps) // (2 * steps)][x + (dx * at + steps) // (2 * steps)] == WALL
            for at in range(2, 2 * steps if self.rows else 0, 2)
        )


def _has(value: dict[str, Any], shape: dict[str, Any]) -> bool:
    return all(type(value.get(key)) is kind for key, kind in shape.items())


def _texts(table: dict[str, Any]) -> dict[str, str]:
    return {key: text for key, text in table.items() if isinstance(text, str)}


def _grid(name: str, grid: dict[str, Any]) -> Terrain:
    cells = grid["width"] * grid["height"]
    layers = {key: layer for key, layer in grid["layers"].items() if type(layer) is list and len(layer) == cells}
    layers = {key: layer for key, layer in layers.items() if set(map(type, layer)) <= {int, float}}
    return Terrain(name, grid["width"], grid["height"], grid["sight"], grid["sites"], layers, [], {}, {}, {})


def _tiles(name: str, tiles: dict[str, Any]) -> Terrain:
    rows = tiles["rows"] if all(isinstance(row, str) for row in tiles["rows"]) else []
    width = min(map(len, rows), default=0)
    labels = _texts(tiles["areas"]), _texts(tiles["objects"])
    routes = tiles["routes"] if type(tiles.get("routes")) is dict else {}
    return Terrain(name, width, len(rows), tiles["sight"], tiles["sites"], {}, rows, *labels, routes)


def _within(value: dict[str, Any], above: str, depth: int) -> Iterator[Terrain]:
    for key, part in value.items():
        if type(part) is not dict or len(part) > _WIDEST:
            continue
        if _has(part, _GRID) or _has(part, _TILES):
            yield (_grid if _has(part, _GRID) else _tiles)(above + key, part)
        elif depth:
            yield from _within(part, f"{above}{key}.", depth - 1)


def terrains(state: dict[str, Any]) -> list[Terrain]:
    """Fields of the world, and of its Records and small dicts."""
    found = _within(state, "", 2)
    return [one for one in found if 0 < one.width <= _LONGEST and 0 < one.height <= _LONGEST][:_MOST]
