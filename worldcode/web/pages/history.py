"""The history page, with its fork graph and its charts."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from ...api.moment import Moment
from .. import branch_graph as timeline
from .. import charts as series
from ..place import At
from ..renderer import render
from ..site import Here, Site
from .commit_panel import Looking, moment_of

router = APIRouter(prefix="/history")

_OVERLAID = 4  # branches, unless the address names them


def _graph(site: Site, place: Moment) -> dict[str, Any]:
    lanes = timeline.lanes(site.explorer)
    return {"place": place, "lanes": lanes, "span": max(1, *(lane.last for lane in lanes))}


@router.get("")
def history(site: Here, place: At, looking: Annotated[Looking, Query()]) -> Response:
    """The page does not wait for a worker, for a second branch, or for a large state that is far from a snapshot."""
    is_quick = looking.agent is None and not looking.beside and place.previous().state_is_near()
    moment = moment_of(site, place, looking) if is_quick else None
    pulse = {"head": place.head.id, "heads": site.explorer.heads() | {place.branch: place.head.id}}
    shown = {"looking": looking, "moment": moment, "pulse": pulse, **_graph(site, place)}
    return render("history/page.html", frame=site.frame(), **shown)


@router.get("/graph")
def graph(site: Here, place: At) -> Response:
    return render("history/graph.html", **_graph(site, place))


@router.get("/charts")
def charts(
    site: Here,
    place: At,
    over: Annotated[list[str] | None, Query()] = None,
    beside: str | None = None,
    first: Annotated[int, Query(ge=0)] = 0,
    last: Annotated[int | None, Query(ge=0)] = None,
) -> Response:
    colours = timeline.colours(site.explorer)
    if over is None:
        over = [beside] if beside else [name for name in colours if name != place.branch][: _OVERLAID - 1]
    heads = {name: site.explorer.moment(name) for name in [place.branch, *over] if name}
    ends = [head.commit.tick for head in heads.values()]
    end = max(ends) if last is None else min(last, max(ends))
    start = min(first, end)
    stride = series.stride(start, end)
    ticks = sorted({start, end, *range(start + -start % stride, end, stride), *(at for at in ends if start < at < end)})
    drawn = series.charts({name: head.series(ticks, series.point) for name, head in heads.items()}, colours)
    shown = {"stride": stride, "is_zoomed": first > 0 or last is not None, "overlaid": list(heads)}
    return render("history/charts.html", charts=drawn, colours=colours, **shown)
