"""A report as one HTML file. Whatever the template prints is escaped, and has invisible characters spelt out."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..protocol.inputs import GAME_MASTER
from ..text.arguments import write_output
from ..text.invisible import printable
from ..text.reports import percent
from .charts import chart


def _legible(value: Any) -> str:
    return value if isinstance(value, Markup) else printable(str(value))


def _clipped(text: Any, width: int = 300) -> str:
    return str(text) if len(str(text)) <= width else str(text)[: width - 1] + "…"


def _number(value: float) -> str:
    return (
        f"{round(value):,}" if abs(value) < 1e15 and (value == round(value) or abs(value) >= 1000) else f"{value:.4g}"
    )


def _foremost(rulings: list[dict[str, Any]], most: int) -> list[dict[str, Any]]:
    """In order. Where not all fit, those of people and models come before scripted ones, and then those that matter."""
    ranked = sorted(rulings, key=lambda found: (found["by"] == "rule", found["by"] == "model", not found["metrics"]))
    return sorted(ranked[:most], key=lambda found: found["number"])


def render(template: str, data: dict[str, Any], **more: Any) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_legible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["game_master"] = GAME_MASTER
    templates.filters.update(clipped=_clipped, number=_number, percent=percent, foremost=_foremost)
    templates.filters["literal"] = lambda value: _clipped(json.dumps(value, ensure_ascii=False))
    return templates.get_template(template).render(data, **more)


def save(report: dict[str, Any], file: Path) -> None:
    write_output(file, render("report.html", report, report=report, chart=chart))
