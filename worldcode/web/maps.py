"""A terrain as SVG paths and marks, one unit to a cell. With an agent's fog, what it cannot see is left out."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypedDict

from .branch_graph import COLOURS
from .terrain import WALL, Point, Terrain

SHADES = 8  # as many as the style sheet has
_SAMPLES = 120  # along one side of a heat map
_CLOSE = 14  # cells above and below the middle of a close-up
_MOST_MARKS = 600  # more are plain dots
_FARTHEST = 30  # beyond this sight the fog is a plain square, as tracing each line would hold up the page
_RUN = re.compile(r"(.)\1*", re.DOTALL)


class Artifact(TypedDict):
    """What it takes to place an artifact on a map."""

    kind: str
    site: str


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def _around(terrain: Terrain, centre: Point, across: int, down: int) -> Box:
    left, top = max(0, centre[0] - across), max(0, centre[1] - down)
    right, bottom = min(terrain.width, centre[0] + across + 1), min(terrain.height, centre[1] + down + 1)
    return Box(left, top, right - left, bottom - top)


def _block(x: int, y: int, width: int, height: int = 1) -> str:
    return f"M{x} {y}h{width}v{height}h-{width}z"


def _runs(box: Box, kind_of: Callable[[Point], Any], step: int = 1) -> dict[Any, str]:
    """A path for each kind of cell."""
    paths: dict[Any, list[str]] = {}
    right, bottom = box.x + box.width, box.y + box.height
    for y in range(box.y, bottom, step):
        x = box.x
        for kind, run in groupby([kind_of((column, y)) for column in range(box.x, right, step)]):
            width = min(step * len(list(run)), right - x)
            paths.setdefault(kind, []).append(_block(x, y, width, min(step, bottom - y)))
            x += width
    return {kind: "".join(blocks) for kind, blocks in paths.items()}


def _ground(terrain: Terrain, box: Box) -> dict[str, Any]:
    """Walls, areas, and a name in the middle of each building."""
    runs: dict[str, list[tuple[int, int, int]]] = {}
    for y, row in enumerate(terrain.rows[box.y : box.y + box.height], box.y):
        for run in _RUN.finditer(row, box.x, box.x + box.width):
            runs.setdefault(run[1], []).append((run.start(), y, len(run[0])))
    named = dict.fromkeys(name.partition(":")[0] for name in terrain.areas.values())
    colours = {building: at % COLOURS for at, building in enumerate(named)}
    areas, buildings = [], dict[str, list[tuple[int, int, int]]]()
    for key, name in terrain.areas.items():
        if key in runs and key != WALL:
            building, (x, y, length) = name.partition(":")[0], runs[key][len(runs[key]) // 2]
            path = "".join(_block(*run) for run in runs[key])
            areas.append({"name": name, "colour": colours[building], "path": path, "site": f"{x + length // 2},{y}"})
            buildings.setdefault(building, []).extend(runs[key])
    labels = []
    for name, own in buildings.items():
        left, right = min(x for x, _, _ in own), max(x + length for x, _, length in own)
        top, bottom = min(y for _, y, _ in own), max(y + 1 for _, y, _ in own)
        labels.append({"name": name, "x": (left + right) / 2, "y": (top + bottom) / 2, "width": right - left})
    return {"walls": "".join(_block(*run) for run in runs.get(WALL, ())), "areas": areas, "labels": labels[:60]}


def _heat(terrain: Terrain, name: str, box: Box) -> dict[str, Any]:
    layer, width, step = terrain.layers[name], terrain.width, -(-max(box.width, box.height) // _SAMPLES)
    rows = [layer[y * width + box.x : y * width + box.x + box.width] for y in range(box.y, box.y + box.height)]
    low, high = min(map(min, rows)), max(map(max, rows))
    span = high / 2 - low / 2  # halved, so that it cannot overflow

    def shade(point: Point) -> int:
        share = (layer[point[1] * width + point[0]] / 2 - low / 2) / span if span else 0.25
        return min(SHADES - 1, int(share * SHADES))

    few = rows if box.width * box.height <= _MOST_MARKS else []
    readings = [(x, y, value) for y, row in enumerate(few, box.y) for x, value in enumerate(row, box.x)]
    return {"name": name, "low": low, "high": high, "step": step, "shades": _runs(box, shade, step), "cells": readings}


def _fog(terrain: Terrain, box: Box, eye: Point) -> str:
    """To be filled by the even-odd rule, so that what is seen is a hole in it."""
    reach = _around(terrain, eye, terrain.sight, terrain.sight)
    if not terrain.rows or terrain.sight > _FARTHEST:
        return _block(*box) + _block(*reach)
    return _block(*box) + _runs(reach, lambda point: terrain.sees(eye, point))[True]


def _by_site(terrain: Terrain, placed: Iterable[tuple[Any, Any]], shown: Callable[[Point], bool]) -> dict[Point, Any]:
    groups: dict[str, list[Any]] = {}
    for thing, site in placed:
        groups.setdefault(site if isinstance(site, str) else "", []).append(thing)
    points = ((terrain.point(site), things) for site, things in groups.items())
    return {point: things for point, things in points if point and shown(point)}


def _dots(points: Iterable[Point]) -> str:
    return "".join(f"M{x}.5 {y}.5h0" for x, y in points)


def drawing(
    terrain: Terrain, artifacts: Sequence[Artifact], layer: str | None, agent: str | None, close: str | None
) -> dict[str, Any]:
    """`layer` is a name, "" for none, or None for the first. An agent that is not on the map sees nothing of it.

    `close` is a site to draw the surroundings of; anything else there means the agent's own.
    """
    eye = None if agent is None else terrain.point(terrain.sites.get(agent))
    whole = Box(0, 0, terrain.width, terrain.height)
    centre, down = terrain.point(close) or eye, max(_CLOSE, terrain.sight + 2)
    near = _around(terrain, centre, 3 * down // 2, down) if centre else whole
    box = whole if close is None else near

    def shown(point: Point) -> bool:
        return agent is None or (eye is not None and terrain.sees(eye, point))

    layer = next(iter(terrain.layers), "") if layer not in ("", *terrain.layers) else layer
    lit = box if agent is None else eye and _around(terrain, eye, terrain.sight, terrain.sight)
    things = _by_site(terrain, terrain.sites.items(), shown)
    objects = _by_site(terrain, ((name, site) for site, name in terrain.objects.items()), shown)
    built = _by_site(terrain, ((found, found["site"]) for found in artifacts), shown)
    kinds = {kind: at % COLOURS for at, kind in enumerate(sorted({found["kind"] for found in artifacts}))}
    route = terrain.routes.get(agent or "") if eye else None
    is_crowded = len(things) > _MOST_MARKS
    return {
        **{"terrain": terrain, "box": box, "eye": eye, **_ground(terrain, box)},
        **{"can_close": near != whole, "is_close": box != whole, "is_large": max(whole) > 5 * _CLOSE},
        "heat": _heat(terrain, layer, lit) if layer and lit else None,
        "fog": "" if agent is None else _fog(terrain, box, eye) if eye else _block(*box),
        "things": {point: names for point, names in things.items() if point == eye or not is_crowded},
        "crowd": _dots(things) if is_crowded else "",
        "count": sum(map(len, things.values())),
        "objects": dict(list(objects.items())[: 4 * _MOST_MARKS]),
        "artifacts": dict(list(built.items())[:_MOST_MARKS]),
        "left_out": max(0, len(objects) - 4 * _MOST_MARKS) + max(0, len(built) - _MOST_MARKS),
        "kinds": kinds,
        "route": [point for site in route if (point := terrain.point(site))] if type(route) is list else [],
    }
