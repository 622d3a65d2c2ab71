"""What every command shares: `--repo`, `--json`, and how errors become messages and exit codes."""

import inspect
import os
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

import worldcode

from ..protocol.errors import Paused, UsageError, WorldcodeError
from ..text.arguments import Typed
from . import command_list
from .output import Output, one_line

if TYPE_CHECKING:
    from ..api.repository import Repository

_PLACES = ("repo_option", "repo", "other")  # the parameters that name a repository


class _App(typer.Typer):
    """A URL is parsed with its password left out, so that no message or record quotes it, wherever it was typed."""

    urls: dict[str, str] = {}

    def __call__(self, args: list[str], **options: Any) -> Any:
        self.urls = {}
        return typer.Typer.__call__(
            command_list.narrowed(self, args), list(map(self._without_password, args)), **options
        )

    def _without_password(self, arg: str) -> str:
        found = re.fullmatch(r"(?is)(-\w|[\w-]+=)?(\s*postgres(?:ql)?(?:\+\w+)?:/.*)", arg)
        if found is None:
            return arg
        from ..api.locations import without_password

        shown = without_password(found[2])
        self.urls[shown] = found[2]
        return (found[1] or "") + shown


app = _App(
    cls=command_list.Sections,
    help="Run worlds that are versioned Python programs, review their patches, and replay their history.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # plain help starts in half the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
output = Output()

Ref = Annotated[str, typer.Argument(help="A branch, a commit id's prefix, or branch@N for tick N.")]
BranchName = Annotated[str, typer.Option("--branch", "-b", help="The branch to work on.")]
Why = Annotated[str, typer.Option("--message", "-m", help="The reason, for the record.")]
Effort = Annotated[float | None, typer.Option(min=0.01, max=1000, help="How long the gate searches; 1 is usual.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setup parameter.")]
Since = Annotated[int, typer.Option(min=0, metavar="TICK", help="Start at this tick.")]
By = Annotated[str | None, typer.Option(help="Who decides; else your user name.")]
Whole = Annotated[bool, typer.Option("--whole", help="The patch is the whole edited file.")]
Amend = Annotated[bool, typer.Option("--amend", help="Allow changes to what is protected.")]
Model = Annotated[str | None, typer.Option(help="Let this model play every agent.")]
BaseUrl = Annotated[str | None, typer.Option(help="An OpenAI-compatible server, as http://host:port/v1.")]
MaxCalls = Annotated[int | None, typer.Option(min=0, help="Pause before more model calls than this.")]
MaxTokens = Annotated[int | None, typer.Option(min=0, help="Pause before more tokens than this.")]
MaxCost = Annotated[float | None, typer.Option(min=0, help="Pause before spending more than this.")]
Trust = Annotated[bool, typer.Option("--trust", help="Use the minds of a scenario that someone else made.")]

_REPO = Annotated[
    str | None,
    typer.Option("--repo", envvar="WORLDCODE_REPO", help="A file or a postgresql:// URL; else ./.worldcode."),
]
_AS_REF = Annotated[str | None, typer.Option("--branch", "-b", help="The same as giving it as REF.")]
_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


class Session:
    """The repository of the command in hand, opened when it is first needed."""

    def __init__(self) -> None:
        self.place: str | None = None
        self.opened: Repository | None = None

    @property
    def repo(self) -> "Repository":
        self.opened = self.opened or worldcode.open(self.place)
        return self.opened


session = Session()


def _unforeseen(error: Exception) -> WorldcodeError:
    """A stranger's side records can hold anything, and even then the answer is a message and one JSON value."""
    if isinstance(error, OSError):
        return UsageError(f"{error.filename or 'the system says'}: {error.strerror or error}")
    hint = "either the repository is malformed, or this is a bug in worldcode; WORLDCODE_DEBUG=1 shows where it arose"
    return WorldcodeError(f"cannot go on: {type(error).__name__}: {one_line(str(error), 300)}", hint)


def group(name: str, help: str) -> typer.Typer:
    made = typer.Typer(help=help, rich_markup_mode=None)
    app.add_typer(made, name=name)
    command_list.SUMMARIES[name] = help
    return made


def _taking_branch(reader: Callable[..., bool | None]) -> Callable[..., bool | None]:
    """People who write with --branch read with it too."""

    @wraps(reader)
    def run(*, branch: str | None, ref: str, **options: Any) -> bool | None:
        if branch is not None and ref not in ("main", branch):
            raise UsageError(f"both {ref} and --branch {branch} say what to read", "give one of them")
        return reader(ref=ref if branch is None else branch, **options)

    signature = inspect.signature(reader)
    option = inspect.Parameter("branch", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_AS_REF)
    vars(run)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    run.__annotations__ = reader.__annotations__ | {"branch": _AS_REF}
    return run


def command(
    name: str | None = None, within: typer.Typer = app
) -> Callable[[Callable[..., bool | None]], Callable[..., None]]:
    """Registers a command. One that returns False exits with 1."""

    def register(function: Callable[..., bool | None]) -> Callable[..., None]:
        if "ref" in (own := inspect.signature(function).parameters) and "branch" not in own:
            function = _taking_branch(function)

        @wraps(function)
        def run(*, json_option: bool, **options: Any) -> None:
            options |= {name: app.urls[options[name]] for name in _PLACES if options.get(name) in app.urls}
            session.place, output.as_json, output.has_answered = options.pop("repo_option"), json_option, False
            try:
                code = int(function(**options) is False)
            except KeyboardInterrupt:
                code = output.error(Paused("interrupted", "every finished tick is committed; run again to resume"))
            except WorldcodeError as error:
                code = output.error(error)
            except Exception as error:
                if isinstance(error, BrokenPipeError | typer.Abort | typer.Exit) or os.environ.get("WORLDCODE_DEBUG"):
                    raise
                code = output.error(_unforeseen(error))
            finally:
                if session.opened is not None:
                    session.opened.close()
                session.opened = None
            raise typer.Exit(code)

        signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        shared = [
            inspect.Parameter("repo_option", keyword, default=None, annotation=_REPO),
            inspect.Parameter("json_option", keyword, default=False, annotation=_JSON),
        ]
        vars(run)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), *shared])
        run.__annotations__ = {**function.__annotations__, "repo_option": _REPO, "json_option": _JSON}
        if within is app:
            command_list.SUMMARIES[name or function.__name__] = (
                str(function.__doc__).partition(". ")[0].rstrip(".") + "."
            )
        return within.command(name or function.__name__, cls=command_list.Command)(run)

    return register


def with_options_of(reader: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the options of `reader`, whose result it takes as its first argument."""

    def extend(function: Callable[..., None]) -> Callable[..., None]:
        shared, own = inspect.signature(reader).parameters, list(inspect.signature(function).parameters.values())[1:]

        @wraps(function)
        def run(**options: Any) -> None:
            function(reader(**{name: options.pop(name) for name in shared}), **options)

        vars(run)["__signature__"] = inspect.Signature([*own, *shared.values()])
        run.__annotations__ = function.__annotations__ | reader.__annotations__
        return run

    return extend


def parameters(settings: list[str] | None) -> dict[str, Any]:
    for setting in settings or ():
        if "=" not in setting:
            raise UsageError(f"--set {setting} has no value", "write --set name=value")
    return {name.strip(): Typed(value) for name, _, value in (setting.partition("=") for setting in settings or ())}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"worldcode {version('worldcode')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")


@app.callback()
def _top(version: Annotated[bool, _VERSION] = False) -> None:
    pass
