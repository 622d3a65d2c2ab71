"""Fills templates. Whatever a template prints is escaped, and has its invisible characters spelt out."""

from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from ..protocol.errors import WorldcodeError
from ..protocol.inputs import GAME_MASTER
from ..text.invisible import printable
from ..text.plurals import counted
from . import display_text


def url(path: str, /, **params: Any) -> str:
    given = {name: value for name, value in params.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True, errors='replace')}" if given else path


def _finalize(value: Any) -> Any:
    return value if isinstance(value, Markup) else printable(str(value))


templates = Environment(
    loader=PackageLoader("worldcode.web"),
    autoescape=True,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(url=url, game_master=GAME_MASTER)
templates.filters.update(
    {
        one.__name__: one
        for one in (display_text.arguments, display_text.clipped, counted, display_text.literal, display_text.number)
    }
)


def render(template: str, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(values))


def failure(request: Request, status: int, error: WorldcodeError, frame: Any = None) -> HTMLResponse:
    """A whole page, unless a script asked and will put it in place."""
    template = "error.html" if "x-fragment" in request.headers else "error_page.html"
    return HTMLResponse(templates.get_template(template).render(error=error, code=status, frame=frame), status)
