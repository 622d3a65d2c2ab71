"""The plain form of a TileMap, into which a drawn map and a Generative Agents maze are both read."""

from string import ascii_letters
from typing import TypedDict

from ...protocol.errors import UsageError

_MOST_TILES = 250_000
_MOST_AREAS = 10_000
WALL, GROUND = "#", "."
_MORE_KEYS = 0x4E00  # a long run of printable letters, for when ASCII's are used up


class PlainMap(TypedDict):
    """The fields of a TileMap, as JSON."""

    rows: list[str]  # a character for each tile: WALL, GROUND or an area's key
    areas: dict[str, str]  # each area's name, by key
    objects: dict[str, str]  # each object's name, by "x,y"


def check_size(width: int, height: int, file: str) -> None:
    if width * height > _MOST_TILES:
        raise UsageError(f"{file}: a map of {width:,} by {height:,} is over the limit of {_MOST_TILES:,} tiles")


def area_name(*parts: str) -> str:
    """A name such as "Inn:cellar", with the white space in each part tidied."""
    return ":".join(" ".join(part.split()) for part in parts)


def plain_map(tiles: list[list[str]], objects: dict[tuple[int, int], str], file: str) -> PlainMap:
    """The map with these tiles, each of which is WALL, GROUND or an area's name.

    Areas get their keys in reading order, whatever characters the file used for them.
    """
    names = [name for name in dict.fromkeys(tile for row in tiles for tile in row) if name not in (WALL, GROUND)]
    if len(names) > _MOST_AREAS:
        raise UsageError(f"{file}: the map is over the limit of {_MOST_AREAS:,} areas")
    keys = {name: ascii_letters[index : index + 1] or chr(_MORE_KEYS + index) for index, name in enumerate(names)}
    return {
        "rows": ["".join(keys.get(tile, tile) for tile in row) for row in tiles],
        "areas": {key: name for name, key in keys.items()},
        "objects": {f"{x},{y}": name for (x, y), name in objects.items()},
    }
