"""Reads a map that is drawn in characters, with a legend below it."""

import re
from collections import Counter

from ...protocol.errors import UsageError
from .maps import GROUND, WALL, PlainMap, area_name, check_size, plain_map

_HEADING = re.compile(r"^[^\S\n]*\[?legend\]?:?[^\S\n]*$", re.IGNORECASE | re.MULTILINE)
_ENTRY = re.compile(r"(\S)\s*=\s*(?:(wall|ground)|(area|object)\b[\s:]*([^\s:].*))", re.IGNORECASE)
_FORMS = "write 'a = area Inn', 'c = area Inn: cellar', 'B = object bed', '~ = wall' or ', = ground'"

Meaning = tuple[str, str]  # "tile" or "object", and which


def has_legend(text: str) -> bool:
    heading = _HEADING.search(text)
    return bool(heading and re.match(r"\s*\S\s*=", text[heading.end() :]))


def _legend(lines: list[tuple[int, str]], file: str) -> dict[str, Meaning]:
    """What each character stands for. `lines` are the legend's, each with its number."""
    legend: dict[str, Meaning] = {}
    for number, line in lines:
        place, entry = f"{file}:{number}:{len(line) - len(line.lstrip()) + 1}", _ENTRY.fullmatch(line.strip())
        if entry is None:
            raise UsageError(f"{place}: this is not a line of a legend", _FORMS)
        key, kind, name = entry[1], (entry[2] or entry[3]).lower(), area_name(*(entry[4] or "").split(":"))
        if key in legend:
            raise UsageError(f"{place}: {key!r} is in the legend twice", "give each meaning a character of its own")
        if entry[3] and (name in (WALL, GROUND) or "" in name.split(":") or (kind == "object" and ":" in name)):
            raise UsageError(f"{place}: {name[:60]!r} cannot name an {kind}", _FORMS)
        legend[key] = "object" if kind == "object" else "tile", {"wall": WALL, "ground": GROUND}.get(kind, name)
    return {WALL: ("tile", WALL), GROUND: ("tile", GROUND)} | legend


def _without_title(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The drawing less its title: a few lines of another width than the rest, with an empty line below them."""
    width = len(lines[-1][1])
    for index, (number, line) in enumerate(lines[:-1][:10]):
        if len(line) == width and " " not in line.strip():
            break
        if lines[index + 1][0] > number + 1 and any(
            " " in text.strip() or text.istitle() for _, text in lines[: index + 1]
        ):
            return lines[index + 1 :]
    return lines


def _rows(lines: list[tuple[int, str]], legend: dict[str, Meaning], file: str) -> list[str]:
    """The drawing without its indent. It must be a rectangle of characters that the legend has."""
    indent = min(len(line) - len(line.lstrip()) for _, line in lines)
    width = Counter(len(line) - indent for _, line in lines).most_common(1)[0][0]
    check_size(width, len(lines), file)
    for number, line in lines:
        for column, key in enumerate(line[indent : indent + width], indent + 1):
            if key not in legend:
                hint = "draw open ground with '.'" if key.isspace() else f"add a line such as '{key} = area Inn'"
                raise UsageError(f"{file}:{number}:{column}: {key!r} is not in the legend", hint)
        if (length := len(line) - indent) != width:
            place = f"{file}:{number}:{indent + min(length, width) + 1}"
            raise UsageError(f"{place}: this row has {length} tiles, and most have {width}", "a map is a rectangle")
    return [line[indent:] for _, line in lines]


def _floor_under(objects: list[tuple[int, int]], tiles: list[list[str]]) -> None:
    """Set the tile under each object to the area of most tiles beside it. Large objects go from the edge in."""

    def beside(x: int, y: int) -> list[tuple[int, int]]:
        around = ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        return [(column, row) for column, row in around if 0 <= row < len(tiles) and 0 <= column < len(tiles[0])]

    unsettled = set(objects)
    edge = objects
    while edge:
        settled = {}
        for point in edge:
            floors = [tiles[y][x] for x, y in beside(*point) if (x, y) not in unsettled and tiles[y][x] != WALL]
            if floors:
                settled[point] = max(floors, key=lambda floor: (floors.count(floor), floor != GROUND))
        for (x, y), floor in settled.items():
            tiles[y][x] = floor
        unsettled -= settled.keys()
        edge = list({other for point in settled for other in beside(*point) if other in unsettled})


def read(text: str, file: str) -> PlainMap:
    """The map that `text` draws. `file` is for messages."""
    heading = _HEADING.search(text)
    lines = [(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    border = text.count("\n", 0, heading.start() if heading else None) + 1
    drawing = [line for line in lines if line[0] < border]
    if not drawing:
        raise UsageError(f"{file}:{border}:1: there is no drawing", "draw the map first, and put its legend below it")
    legend = _legend([line for line in lines if line[0] > border], file)
    rows = [[legend[key] for key in row] for row in _rows(_without_title(drawing), legend, file)]
    objects = {(x, y): name for y, row in enumerate(rows) for x, (kind, name) in enumerate(row) if kind == "object"}
    tiles = [[name if kind == "tile" else GROUND for kind, name in row] for row in rows]
    _floor_under(list(objects), tiles)
    return plain_map(tiles, objects, file)
