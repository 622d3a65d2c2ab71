"""Reads a map in the layout of Generative Agents: a folder with a CSV of ids for each layer, and the ids' names."""

import re
from pathlib import Path

from ...protocol.errors import UsageError
from .file_text import parse_json, text_of
from .maps import GROUND, WALL, PlainMap, area_name, check_size, plain_map
from .rows import split

_META = "maze_meta_info.json"
_EMPTY = (0, -1)  # Tiled exports the second
_ID = re.compile(r"-?[0-9]{1,12}")


def _size(path: Path) -> tuple[int, int]:
    """The width and height that the maze's meta file gives."""
    meta = parse_json(text_of(path), path)
    sizes = [str(meta.get(key)) if type(meta) is dict else "" for key in ("maze_width", "maze_height")]
    if not all(_ID.fullmatch(size) and int(size) > 0 for size in sizes):
        raise UsageError(f"{path} must give maze_width and maze_height, as whole numbers above 0")
    width, height = map(int, sizes)
    check_size(width, height, str(path))
    return width, height


def _rows_of_ids(path: Path) -> list[tuple[int, list[str]]]:
    """Each row's line and cells. These files have no header, so all above the first row of ids is a title."""
    rows = [(row.line, row.filled) for row in split(text_of(path), str(path))[0] if row.filled]
    return rows[next((index for index, (_, cells) in enumerate(rows) if _ID.fullmatch(cells[0])), len(rows)) :]


def _ids(path: Path, width: int, height: int) -> list[int]:
    """Each tile's id, row by row, whether the file has them on one line or a line for each row."""
    ids = []
    for line, cells in _rows_of_ids(path):
        for column, cell in enumerate(cells, 1):
            if not _ID.fullmatch(cell):
                raise UsageError(f"{path}:{line}: column {column} has {cell[:40]!r}, which is not a tile's id")
            ids.append(int(cell))
    if len(ids) != width * height:
        raise UsageError(f"{path} has {len(ids):,} tiles, and {_META} says {width} by {height}, or {width * height:,}")
    return ids


def _layer(folder: Path, layer: str, width: int, height: int, parts: int) -> list[str]:
    """Each tile's name in a layer, or "". A row of names is an id, the world, and an address that ends in `parts`."""
    maze = folder / "maze" / f"{layer}_maze.csv"
    blocks = folder / "special_blocks" / f"{layer}_blocks.csv"
    if not maze.exists() and not blocks.exists():
        return [""] * (width * height)
    names: dict[int, str] = {}
    for line, cells in _rows_of_ids(blocks):
        if not _ID.fullmatch(cells[0]) or len(cells) != (3 if layer == "sector" else 4):
            form = "id, world, sector" if layer == "sector" else f"id, world, sector, {layer}"
            raise UsageError(f"{blocks}:{line}: a row here must be: {form}", "put quotes around a name with a comma")
        if names.setdefault(int(cells[0]), name := area_name(*cells[-parts:])) != name:
            raise UsageError(f"{blocks}:{line}: the id {cells[0]} already has another name")
    ids = _ids(maze, width, height)
    for index, tile_id in enumerate(ids):
        if tile_id not in names and tile_id not in _EMPTY:
            y, x = divmod(index, width)
            raise UsageError(f"{maze}: the tile {x},{y} has the id {tile_id}, which {blocks} lacks")
    return [names.get(tile_id, "") for tile_id in ids]


def read(folder: Path) -> PlainMap:
    """The map in `folder`, or in its `matrix` folder."""
    folder = folder / "matrix" if (folder / "matrix" / _META).exists() else folder
    if not (folder / _META).exists():
        hint = f"a folder is read as a Generative Agents map, with {_META}, maze/ and special_blocks/"
        raise UsageError(f"{folder} has no {_META}", hint)
    width, height = _size(folder / _META)
    walls = _ids(folder / "maze" / "collision_maze.csv", width, height)
    sectors = _layer(folder, "sector", width, height, parts=1)
    arenas = _layer(folder, "arena", width, height, parts=2)
    object_names = _layer(folder, "game_object", width, height, parts=1)
    tiles = [
        WALL if wall not in _EMPTY else arena or sector or GROUND
        for wall, sector, arena in zip(walls, sectors, arenas, strict=True)
    ]
    objects = {(index % width, index // width): name for index, name in enumerate(object_names) if name}
    return plain_map([tiles[index : index + width] for index in range(0, len(tiles), width)], objects, str(folder))
