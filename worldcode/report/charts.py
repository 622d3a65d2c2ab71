"""The geometry of a metric's chart."""

from typing import NamedTuple

from .rows import Line, MetricReport, ValidityReport

WIDTH, HEIGHT = 600, 100


class Chart(NamedTuple):
    """What to draw, in a box of WIDTH by HEIGHT. `low` and `high` are the values at its bottom and top."""

    low: float
    high: float
    paths: list[str]
    marks: dict[str, list[int]]  # by adjudicator
    bands: list[tuple[float, float]]  # the left edge and width of each degenerate stretch
    patches: list[int]


def chart(report: ValidityReport, metric: MetricReport) -> Chart:
    points = [point for line in metric["lines"] for point in line["points"]]
    low, high = min(point[2] for point in points), max(point[3] for point in points)

    def x(tick: float) -> float:
        return float(round(WIDTH * tick / max(report["tick"], 1), 1))

    def y(value: float) -> float:
        return round(HEIGHT * (high - value) / (high - low), 1) if high > low else HEIGHT / 2

    def path(line: Line) -> str:
        steps = []
        reached = None
        end = line["first"]
        for first, last, lowest, highest in line["points"]:
            start, end = sorted((lowest, highest), reverse=abs(highest - end) < abs(lowest - end))
            # A tick with no value leaves a gap. The h0 draws a lone point as a dot.
            steps.append(f"{'L' if reached == first - 1 else 'M'}{x(first)} {y(start)}h0")
            if last != first:
                steps.append(f"L{x(last)} {y(end)}")
            reached = last
        return "".join(steps)

    marks: dict[str, set[int]] = {}
    for ruling in (report["rulings"][number - 1] for number in metric["rulings"]):
        marks.setdefault(ruling["by"], set()).add(round(x(ruling["tick"])))
    spans = {(round(x(stretch["first"])), round(x(stretch["last"]))) for stretch in report["degenerate"]}
    return Chart(
        low,
        high,
        list(map(path, metric["lines"])),
        {by: sorted(places) for by, places in marks.items()},
        [(left, max(right - left, 1)) for left, right in sorted(spans)],
        sorted({round(x(patch["tick"])) for patch in report["patches"]}),
    )
