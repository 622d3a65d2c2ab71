"""The plain form of a TileMap, which both kinds of map are read into."""

from string import ascii_letters
from typing import Any

from ...protocol.errors import UsageError

MOST_TILES, _MOST_AREAS = 250_000, 10_000
WALL, GROUND = "#", "."
_MORE_KEYS = 0x4E00  # a long run of printable letters, for when ASCII's are used up


def check_size(width: int, height: int, file: str) -> None:
    if width * height > MOST_TILES:
        raise UsageError(f"{file}: a map of {width:,} by {height:,} is over the limit of {MOST_TILES:,} tiles")


def area_name(*parts: str) -> str:
    return ":".join(" ".join(part.split()) for part in parts)


def plain(tiles: list[list[str]], objects: dict[tuple[int, int], str], file: str) -> dict[str, Any]:
    """A tile is WALL, GROUND or an area's name. Keys are dealt in reading order, whatever the file's own were."""
    names = [name for name in dict.fromkeys(tile for row in tiles for tile in row) if name not in (WALL, GROUND)]
    if len(names) > _MOST_AREAS:
        raise UsageError(f"{file}: the map is over the limit of {_MOST_AREAS:,} areas")
    keys = {name: ascii_letters[at : at + 1] or chr(_MORE_KEYS + at) for at, name in enumerate(names)}
    return {
        "rows": ["".join(keys.get(tile, tile) for tile in row) for row in tiles],
        "areas": {key: name for name, key in keys.items()},
        "objects": {f"{x},{y}": name for (x, y), name in objects.items()},
    }
