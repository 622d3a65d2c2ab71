"""A map in the layout of Generative Agents: a folder with a CSV of ids for each layer, and the names of those ids."""

import re
from pathlib import Path
from typing import Any

from ...protocol.errors import UsageError
from .file_text import parse_json, text_of
from .maps import GROUND, WALL, area_name, check_size, plain
from .rows import split

_META = "maze_meta_info.json"
_EMPTY = (0, -1)  # Tiled exports the second
_ID = re.compile(r"-?[0-9]{1,12}")


def _size(path: Path) -> tuple[int, int]:
    meta = parse_json(text_of(path), path)
    sizes = [str(meta.get(key)) if type(meta) is dict else "" for key in ("maze_width", "maze_height")]
    if not all(_ID.fullmatch(size) and int(size) > 0 for size in sizes):
        raise UsageError(f"{path} must give maze_width and maze_height, as whole numbers above 0")
    width, height = map(int, sizes)
    check_size(width, height, str(path))
    return width, height


def _untitled(path: Path) -> list[tuple[int, list[str]]]:
    """These files have no header, so all before the first row that begins with an id is a title."""
    rows = [(row.line, row.filled) for row in split(text_of(path), str(path))[0] if row.filled]
    return rows[next((at for at, (_, cells) in enumerate(rows) if _ID.fullmatch(cells[0])), len(rows)) :]


def _ids(path: Path, width: int, height: int) -> list[int]:
    """Row by row, whether the file has them on one line or a line for each row."""
    ids = []
    for line, cells in _untitled(path):
        for column, cell in enumerate(cells, 1):
            if not _ID.fullmatch(cell):
                raise UsageError(f"{path}:{line}: column {column} has {cell[:40]!r}, which is not a tile's id")
            ids.append(int(cell))
    if len(ids) != width * height:
        raise UsageError(f"{path} has {len(ids):,} tiles, and {_META} says {width} by {height}, or {width * height:,}")
    return ids


def _layer(folder: Path, layer: str, width: int, height: int, parts: int) -> list[str]:
    """Each tile's name in a layer, or "". A row of names is an id, the world, and an address that ends in `parts`."""
    maze, blocks = folder / "maze" / f"{layer}_maze.csv", folder / "special_blocks" / f"{layer}_blocks.csv"
    if not maze.exists() and not blocks.exists():
        return [""] * (width * height)
    names: dict[int, str] = {}
    for line, cells in _untitled(blocks):
        if not _ID.fullmatch(cells[0]) or len(cells) != (3 if layer == "sector" else 4):
            form = "id, world, sector" + f", {layer}" * (layer != "sector")
            raise UsageError(f"{blocks}:{line}: a row here must be: {form}", "put quotes around a name with a comma")
        if names.setdefault(int(cells[0]), name := area_name(*cells[-parts:])) != name:
            raise UsageError(f"{blocks}:{line}: the id {cells[0]} already has another name")
    ids = _ids(maze, width, height)
    for at, found in enumerate(ids):
        if found not in names and found not in _EMPTY:
            raise UsageError(f"{maze}: the tile {at % width},{at // width} has the id {found}, which {blocks} lacks")
    return [names.get(found, "") for found in ids]


def read(folder: Path) -> dict[str, Any]:
    folder = folder / "matrix" if (folder / "matrix" / _META).exists() else folder
    if not (folder / _META).exists():
        hint = f"a folder is read as a Generative Agents map, with {_META}, maze/ and special_blocks/"
        raise UsageError(f"{folder} has no {_META}", hint)
    width, height = _size(folder / _META)
    walls = _ids(folder / "maze" / "collision_maze.csv", width, height)
    sectors, arenas, things = (
        _layer(folder, layer, width, height, parts)
        for layer, parts in (("sector", 1), ("arena", 2), ("game_object", 1))
    )
    tiles = [
        WALL if wall not in _EMPTY else arena or sector or GROUND
        for wall, sector, arena in zip(walls, sectors, arenas, strict=True)
    ]
    objects = {(at % width, at // width): name for at, name in enumerate(things) if name}
    return plain([tiles[at : at + width] for at in range(0, len(tiles), width)], objects, str(folder))
