"""A terrain as SVG paths and marks, one unit to a cell. With an agent's fog, what it cannot see is left out."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from ..api.moment import Artifact
from .branch_graph import COLOURS
from .terrain import WALL, Point, Terrain

T = TypeVar("T")

SHADES = 8  # as many as the style sheet has
_SAMPLES = 120  # along one side of a heat map
_CLOSE = 14  # cells above and below the middle of a close-up
_MOST_MARKS = 600  # more are plain dots
_MOST_OBJECTS = 4 * _MOST_MARKS
_FARTHEST = 30  # beyond this sight the fog is a plain square, as tracing each line would hold up the page
_RUN = re.compile(r"(.)\1*", re.DOTALL)


class Box(NamedTuple):
    """A rectangle of cells."""

    x: int
    y: int
    width: int
    height: int = 1

    @property
    def path(self) -> str:
        return f"M{self.x} {self.y}h{self.width}v{self.height}h-{self.width}z"


class Area(NamedTuple):
    """A named part of a tile map, such as "Inn:bar". The part before the colon names its building."""

    name: str
    colour: int
    path: str
    site: str  # near its middle


class Label(NamedTuple):
    """A building's name, with the building's middle and width."""

    name: str
    x: float
    y: float
    width: int


class Heat(NamedTuple):
    """One layer of a grid, as a heat map."""

    name: str
    low: float
    high: float
    step: int  # one cell in this many is read, along each side
    shades: dict[int, str]  # the path of each
    cells: list[tuple[int, int, float]]  # each x, y and value, if there are few


class Drawing(NamedTuple):
    """All that `history/map.html` draws of one terrain."""

    terrain: Terrain
    box: Box  # the part that is drawn
    eye: Point | None  # where the agent stands
    can_close: bool  # a close-up would show less than the whole
    is_close: bool
    is_large: bool
    walls: str
    areas: list[Area]
    labels: list[Label]
    heat: Heat | None
    fog: str
    things: dict[Point, list[str]]  # the names of those that stand there
    crowd: str  # the things as plain dots, if there are too many to mark
    thing_count: int
    objects: dict[Point, list[str]]
    artifacts: dict[Point, list[Artifact]]
    left_out: int  # sites with objects or artifacts
    kind_colours: dict[str, int]  # of artifacts
    route: list[Point]  # the agent's


def _around(terrain: Terrain, centre: Point, across: int, down: int) -> Box:
    left, top = max(0, centre[0] - across), max(0, centre[1] - down)
    right, bottom = min(terrain.width, centre[0] + across + 1), min(terrain.height, centre[1] + down + 1)
    return Box(left, top, right - left, bottom - top)


def _path(boxes: Iterable[Box]) -> str:
    return "".join(box.path for box in boxes)


def _paths_by_kind(box: Box, kind_of: Callable[[Point], T], step: int = 1) -> dict[T, str]:
    """A path for each kind of cell in `box`, reading one cell in `step` along each side."""
    runs: dict[T, list[Box]] = {}
    right, bottom = box.x + box.width, box.y + box.height
    for y in range(box.y, bottom, step):
        x = box.x
        for kind, run in groupby([kind_of((column, y)) for column in range(box.x, right, step)]):
            width = min(step * len(list(run)), right - x)
            runs.setdefault(kind, []).append(Box(x, y, width, min(step, bottom - y)))
            x += width
    return {kind: _path(boxes) for kind, boxes in runs.items()}


def _ground(terrain: Terrain, box: Box) -> tuple[str, list[Area], list[Label]]:
    """The path of the walls, the areas, and a label for each building."""
    runs: dict[str, list[Box]] = {}  # by the tile's character
    for y, row in enumerate(terrain.rows[box.y : box.y + box.height], box.y):
        for match in _RUN.finditer(row, box.x, box.x + box.width):
            runs.setdefault(match[1], []).append(Box(match.start(), y, len(match[0])))
    building_names = dict.fromkeys(name.partition(":")[0] for name in terrain.areas.values())
    colours = {building: index % COLOURS for index, building in enumerate(building_names)}
    areas = []
    buildings: dict[str, list[Box]] = {}
    for tile, name in terrain.areas.items():
        if tile in runs and tile != WALL:
            building = name.partition(":")[0]
            middle = runs[tile][len(runs[tile]) // 2]
            areas.append(Area(name, colours[building], _path(runs[tile]), f"{middle.x + middle.width // 2},{middle.y}"))
            buildings.setdefault(building, []).extend(runs[tile])
    labels = []
    for name, floor in buildings.items():
        left, right = min(run.x for run in floor), max(run.x + run.width for run in floor)
        top, bottom = min(run.y for run in floor), max(run.y + 1 for run in floor)
        labels.append(Label(name, (left + right) / 2, (top + bottom) / 2, right - left))
    return _path(runs.get(WALL, ())), areas, labels[:60]


def _heat(terrain: Terrain, name: str, box: Box) -> Heat:
    layer = terrain.layers[name]
    width = terrain.width
    step = math.ceil(max(box.width, box.height) / _SAMPLES)
    rows = [layer[y * width + box.x : y * width + box.x + box.width] for y in range(box.y, box.y + box.height)]
    low, high = min(map(min, rows)), max(map(max, rows))
    span = high / 2 - low / 2  # halved, so that it cannot overflow

    def shade(point: Point) -> int:
        share = (layer[point[1] * width + point[0]] / 2 - low / 2) / span if span else 0.25
        return min(SHADES - 1, int(share * SHADES))

    cells = []
    if box.width * box.height <= _MOST_MARKS:
        cells = [(x, y, value) for y, row in enumerate(rows, box.y) for x, value in enumerate(row, box.x)]
    return Heat(name, low, high, step, _paths_by_kind(box, shade, step), cells)


def _fog(terrain: Terrain, box: Box, eye: Point | None) -> str:
    """The path of the fog over `box`. It is filled by the even-odd rule, so that what `eye` sees is a hole in it."""
    if eye is None:
        return box.path
    reach = _around(terrain, eye, terrain.sight, terrain.sight)
    if not terrain.rows or terrain.sight > _FARTHEST:
        return box.path + reach.path
    return box.path + _paths_by_kind(reach, lambda point: terrain.sees(eye, point))[True]


def _by_point(
    terrain: Terrain, placed: Iterable[tuple[T, object]], is_visible: Callable[[Point], bool]
) -> dict[Point, list[T]]:
    """Groups things, each given with its site, by the visible point at which they stand."""
    groups: dict[str, list[T]] = {}
    for thing, site in placed:
        if isinstance(site, str):
            groups.setdefault(site, []).append(thing)
    points = ((terrain.point(site), things) for site, things in groups.items())
    return {point: things for point, things in points if point and is_visible(point)}


def drawing(
    terrain: Terrain, artifacts: Sequence[Artifact], layer: str | None, agent: str | None, close: str | None
) -> Drawing:
    """Lay out a terrain, whole or as `agent` sees it. An agent that is not on the map sees nothing of it.

    `layer` names the heat map: "" is none, and None the first. `close` asks for a close-up of a site; any text that is
    no site means the agent's own.
    """
    eye = None if agent is None else terrain.point(terrain.sites.get(agent))
    whole = Box(0, 0, terrain.width, terrain.height)
    centre = terrain.point(close) or eye
    down = max(_CLOSE, terrain.sight + 2)
    close_up = _around(terrain, centre, 3 * down // 2, down) if centre else whole
    box = whole if close is None else close_up

    def is_visible(point: Point) -> bool:
        return agent is None or (eye is not None and terrain.sees(eye, point))

    if layer not in ("", *terrain.layers):
        layer = next(iter(terrain.layers), "")
    heat = None
    if layer and agent is None:
        heat = _heat(terrain, layer, box)
    elif layer and eye:
        heat = _heat(terrain, layer, _around(terrain, eye, terrain.sight, terrain.sight))
    walls, areas, labels = _ground(terrain, box)
    things = _by_point(terrain, terrain.sites.items(), is_visible)
    objects = _by_point(terrain, ((name, site) for site, name in terrain.objects.items()), is_visible)
    built = _by_point(terrain, ((artifact, artifact["site"]) for artifact in artifacts), is_visible)
    kinds = sorted({artifact["kind"] for artifact in artifacts})
    route = terrain.routes.get(agent or "") if eye else None
    is_crowded = len(things) > _MOST_MARKS
    return Drawing(
        terrain=terrain,
        box=box,
        eye=eye,
        can_close=close_up != whole,
        is_close=box != whole,
        is_large=max(whole) > 5 * _CLOSE,
        walls=walls,
        areas=areas,
        labels=labels,
        heat=heat,
        fog="" if agent is None else _fog(terrain, box, eye),
        things={point: names for point, names in things.items() if point == eye or not is_crowded},
        crowd="".join(f"M{x}.5 {y}.5h0" for x, y in things) if is_crowded else "",
        thing_count=sum(map(len, things.values())),
        objects=dict(list(objects.items())[:_MOST_OBJECTS]),
        artifacts=dict(list(built.items())[:_MOST_MARKS]),
        left_out=max(0, len(objects) - _MOST_OBJECTS) + max(0, len(built) - _MOST_MARKS),
        kind_colours={kind: index % COLOURS for index, kind in enumerate(kinds)},
        route=[point for site in route if (point := terrain.point(site))] if type(route) is list else [],
    )
