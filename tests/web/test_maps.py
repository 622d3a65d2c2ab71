"""Grids and tile maps, whole and in an agent's fog."""

import re

import pytest

from worldcode.web.maps import Label, drawing
from worldcode.web.terrain import terrains


def cells(path):
    """Those that the path fills, by the even-odd rule."""
    filled = set()
    for block in re.findall(r"M(\d+) (\d+)h(\d+)v(\d+)", path):
        x, y, width, height = map(int, block)
        filled ^= {(x + across, y + down) for across in range(width) for down in range(height)}
    return filled


def grid(width, height, **fields):
    return {"width": width, "height": height, "sight": 1, "sites": {}, "layers": {}, **fields}


@pytest.mark.slow
def test_the_fog_is_what_the_part_itself_cannot_see(marked_up, visit):
    furnished = visit(marked_up.path).site.repository.branch("furnished")
    sight = {tuple(pair) for pair in furnished.view("near")["sight"]}
    tiles, everywhere = terrains(furnished.state())[1], [(x, y) for x in range(8) for y in range(5)]
    for x, y in everywhere:
        fog = drawing(tiles._replace(sites={"me": f"{x},{y}"}), [], None, "me", None).fog
        assert cells(fog) == {(a, b) for a, b in everywhere if (f"{x},{y}", f"{a},{b}") not in sight}


def test_what_lies_in_the_fog_is_not_sent(marked_up, visit):
    client = visit(marked_up.path)

    def titles(**params):
        return " ".join(
            re.findall(
                "<title>(.*?)</title>",
                client.get("/history/moment", params={"branch": "furnished", **params}).text,
            )
        )

    whole, fogged = titles(), titles(agent=marked_up.agent)
    for seen in ("near, at 1,1", "a1 at 1,0", "1,1: 7", ", at 0,1"):
        assert seen in whole and seen in fogged
    for hidden in ("far, at 5,3", "a2 at 5,0", "2,1: 8", "afar"):
        assert hidden in whole and hidden not in fogged


def test_walls_areas_and_a_close_up():
    rows = ["." * 80] * 60 + ["##aab." + "." * 74]
    state = {
        "floors": {
            "top": {"rows": rows, "areas": {"a": "Inn:bar", "b": "Inn:loft"}, "objects": {}, "sight": 2, "sites": {}}
        }
    }
    (tiles,) = terrains(state)
    whole, close = (drawing(tiles, [], None, None, site) for site in (None, "70,3"))
    assert tiles.name == "floors.top" and cells(whole.walls) == {(0, 60), (1, 60)}
    assert [cells(area.path) for area in whole.areas] == [{(2, 60), (3, 60)}, {(4, 60)}]
    assert whole.labels == [Label("Inn", x=3.5, y=60.5, width=3)]
    assert close.box == (49, 0, 31, 18) and not close.walls


@pytest.mark.parametrize(("width", "height", "high"), [(1, 1, 0.0), (7, 3, 1e308), (251, 130, 5)])
def test_a_heat_map_covers_each_cell_once_at_any_size(width, height, high):
    layer = [-high] * (width * (height // 2)) + [high] * (width * (height - height // 2))
    (terrain,) = terrains({"grid": grid(width, height, layers={"heat": layer})})
    shades = drawing(terrain, [], "no such layer", None, None).heat.shades
    assert cells("".join(shades.values())) == {(x, y) for x in range(width) for y in range(height)}
    assert not high or ((0, 0) in cells(shades[0]) and (0, height - 1) in cells(shades[7]))


def test_what_a_world_wrote_wrongly_is_left_out():
    sites = {"good": "1,1", "off": "2,0", "odd": "٣,1", "none": None, "list": [1]}
    (terrain,) = terrains(
        {"grid": grid(2, 2, sites=sites, layers={"short": [1], "words": list("abcd")}), "flat": grid(0, 2)}
    )
    drawn = drawing(terrain, [], None, None, None)
    assert drawn.things == {(1, 1): ["good"]} and drawn.heat is None
    assert drawing(terrain, [], None, "off", "agent").things == {}
