"""Puts the site together: its pages, its files, and how errors are shown."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ..protocol.errors import UsageError, WorldcodeError
from . import pages
from .display_text import clipped
from .renderer import failure
from .site import Site


def _explained(error: Exception) -> tuple[int, WorldcodeError]:
    if isinstance(error, WorldcodeError):
        return 400 if isinstance(error, UsageError) else 409, error
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 400, UsageError(f"{first['loc'][-1]}: {first['msg'].lower()}")
    if isinstance(error, HTTPException):
        return error.status_code, UsageError("there is no such page" if error.status_code == 404 else error.detail)
    hint = "either the repository is malformed, or this is a bug in worldcode; WORLDCODE_DEBUG=1 logs where it arose"
    return 500, WorldcodeError(f"cannot go on: {type(error).__name__}: {clipped(str(error), 300)}", hint)


def _show_error(request: Request, error: Exception) -> Response:
    frame = None
    with suppress(Exception):  # the repository may be what is wrong
        frame = request.app.state.site.frame()
    return failure(request, *_explained(error), frame)


def build(site: Site) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.site = site
    for page in iter_modules(pages.__path__):
        app.include_router(import_module(f"{pages.__name__}.{page.name}").router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (WorldcodeError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _show_error)
    return app
