"""The decorators of the world language, and the checked definitions that they make."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS, signature
from types import FunctionType
from typing import Any

from worldcode_vm import meter
from worldcode_vm.characters import literal
from worldcode_vm.compiler.names import closest
from worldcode_vm.errors import Mismatch, Misuse
from worldcode_vm.runtime.text import to_str
from worldcode_vm.state.data_classes import build_new, require_storable
from worldcode_vm.state.hints import declared
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.records import RecordOf, reachable
from worldcode_vm.state.shapes import Scalar, Shape
from worldcode_vm.stdlib.functools_module import Partial

# What each kind of definition is called with, before any arguments of its own.
SIGNATURES = {
    "setup": ("world", "ctx"),
    "action": ("world", "ctx"),
    "rule": ("world", "ctx"),
    "view": ("world", "ctx"),
    "brief": ("world", "ctx"),
    "reward": ("world", "ctx"),
    "disturbance": ("world", "ctx"),
    "agents": ("world",),
    "invariant": ("world",),
    "metric": ("world",),
    "done": ("world",),
    "policy": ("seen", "ctx"),
    "belief": ("seen", "ctx"),
    "artifact": ("world", "ctx", "machine"),
    "artifact_property": ("before", "after"),
    "game_master": ("world", "ctx", "text"),
    "correct": ("world", "observation"),
    "predict": ("world", "action", "ctx"),
    "trial": ("machine", "random"),
    "example": ("sim",),
    "migration": ("world", "old"),
}
# The roles of which a program may have only one definition.
SINGLE = ("setup", "agents", "view", "brief", "belief", "game_master", "reward", "correct", "predict", "migration")
_OPTIONS = {
    "action": ("when", "free"),
    "rule": ("every",),
    "artifact": ("sensors", "actuators", "memory", "instructions", "threshold", "needs_test"),
    "artifact_property": ("of",),
    "trial": ("of",),
}
_LEAST = {"free": 0, "every": 1}


@dataclass(frozen=True, slots=True)  # every act reads these, and a slot is quicker than a named tuple's field
class Parameter:
    """A typed argument of an action or of setup."""

    shape: Shape
    default: Any  # as plain data, or MISSING
    names_agents: bool  # whether a value of it can hold an agent's name
    fitting: range = range(0)  # ints that are known to fit, and so need no check


@dataclass(frozen=True, slots=True)
class Definition:
    """A function of the world. Its role is the name of its decorator, and its options are what that was given."""

    role: str
    name: str
    function: Any
    options: dict[str, Any]
    parameters: dict[str, Parameter]

    @property
    def title(self) -> str:
        return f"{self.role} {self.name}"

    @property
    def doc(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def line(self) -> int:
        line: int = self.function.__code__.co_firstlineno
        return line

    def bind(self, args: dict[str, Any]) -> dict[str, Any]:
        """Checked values for plain arguments, with defaults filled in. Raises Misuse."""
        for name in args:
            if name not in self.parameters:
                guess = closest(name, self.parameters)
                hint = f"did you mean {guess}?" if guess else f"it takes {', '.join(self.parameters) or 'none'}"
                raise Misuse(f"{self.name} has no argument {literal(name[:80])}", hint)
        values = {}
        for name, parameter in self.parameters.items():
            plain = args.get(name, parameter.default)
            if type(plain) is int and plain in parameter.fitting:
                values[name] = plain
                continue
            shape = parameter.shape
            if plain is MISSING:
                raise Misuse(f"{self.name} needs the argument {name}")
            try:
                is_new = self.role == "action" and name in args
                values[name] = build_new(shape, plain) if is_new else shape.build(plain)
                shape.check(values[name])
            except Mismatch as error:
                raise Mismatch(error.reason, path=name + error.path) from None
            except (ValueError, OverflowError) as error:  # Python's own limits on a number's digits
                if "_vm_own" in vars(error):  # a __post_init__ has rejected the value
                    raise Misuse(f"{name} is not valid: {to_str(error)[:200]}") from None
                raise Mismatch("holds a number that is too large", path=name) from None
        return values


def _takes_two(function: Any) -> bool:
    """Whether `function` can be called with two positional arguments."""
    bound: tuple[Any, ...] = ()
    named: dict[str, Any] = {}
    if isinstance(function, Partial):
        function, bound, named = function.func, function.args, function.keywords
    if not isinstance(function, FunctionType):
        return False
    try:
        signature(function).bind(*bound, None, None, **named)
    except TypeError:
        return False
    return True


def _check_options(role: str, options: dict[str, Any]) -> None:
    if role == "example":  # its options are setup's parameters
        return
    allowed = _OPTIONS.get(role, ())
    for key, value in options.items():
        if key not in allowed:
            raise Misuse(f"@{role} has no option {key}", f"it takes {', '.join(allowed) or 'none'}")
        if key in _LEAST and (type(value) is not int or value < _LEAST[key]):
            raise Misuse(f"{key} must be a whole number, at least {_LEAST[key]}", f"write, for example, {key}=2")
        if key == "when" and value is not None and not _takes_two(value):
            raise Misuse("when must be a function of (world, ctx)", "write when=lambda world, ctx: ...")


def decorator(role: str, register: Callable[[str, Any, dict[str, Any]], None]) -> Callable[..., Any]:
    """Make the decorator for a role. It works with or without options, and passes each function to `register`."""

    def decorate(function: Any = None, /, **options: Any) -> Any:
        _check_options(role, options)

        def mark(function: Any) -> Any:
            if not isinstance(function, FunctionType) or not hasattr(function, "_vm_annotations"):
                raise Misuse(f"@{role} goes directly on a def at the top level", f"options need names: @{role}(x=1)")
            register(role, function, options)
            return function

        return mark if function is None else mark(function)

    return decorate


def define(role: str, function: Any, options: dict[str, Any]) -> Definition:
    """Check a decorated function's signature, and give its definition. Raises Misuse."""
    code = function.__code__
    fixed = SIGNATURES[role]
    if role == "predict" and code.co_argcount == 2:  # a model without chance needs no ctx
        fixed = fixed[:2]
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    takes_more = role in ("setup", "action")
    if (
        code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
        or not code.co_posonlyargcount <= len(fixed) <= code.co_argcount
        or (len(names) > len(fixed) and not takes_more)
    ):
        expected = ", ".join(SIGNATURES[role])
        if takes_more:
            expected += ", then named and typed arguments"
        raise Misuse(f"@{role} {function.__name__} has the wrong arguments", f"it takes ({expected})")
    if code.co_flags & CO_GENERATOR:
        raise Misuse(f"@{role} {function.__name__} cannot yield", "use return")
    defaults = dict(zip(reversed(names[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    parameters = {}
    for name in names[len(fixed) :]:
        if name not in function._vm_annotations:
            raise Misuse(f"the argument {name} needs a type", f"write, for example, {name}: int")
        try:
            shape, default = declared(function._vm_annotations[name](), defaults.get(name, MISSING))
            require_storable(shape)
            if default is not MISSING:
                shape.check(default)
                default = shape.dump(default)
        except Misuse as error:
            raise Misuse(f"the argument {name}: {error}", error.hint) from None
        if role == "action" and any(record._vm_seal for record in _records_in(shape)):
            raise Misuse(
                f"the argument {name} holds a sealed Record, which an agent could forge", "pass a name instead"
            )
        if role == "setup" and any(hasattr(record, "__post_init__") for record in _records_in(shape)):
            raise Misuse(f"the parameter {name} holds a dataclass with a __post_init__", "make that in setup's body")
        if default is MISSING and role == "setup":
            raise Misuse(f"the parameter {name} needs a default", "examples and the gate run setup with its defaults")
        parameters[name] = Parameter(shape, default, _may_name_agents(shape), _fitting_ints(shape))
    return Definition(role, function.__name__, function, options, parameters)


def _records_in(shape: Shape) -> list[Any]:
    """The Record classes that a value of this shape can hold, at any depth."""
    records = [part.record for part in shape.walk() if isinstance(part, RecordOf)]
    return [inner for record in records for inner in (record, *reachable(record))]


def _fitting_ints(shape: Shape) -> range:
    """A range of ints that all fit this shape. It is empty unless the shape is an int between whole bounds."""
    bounds: dict[str, Any] = shape.bounds
    is_whole = all(name in ("ge", "gt", "le", "lt") and type(limit) is int for name, limit in bounds.items())
    if type(shape) is not Scalar or shape.kind != "int" or not is_whole:
        return range(0)
    beyond = 1 << min(meter.limits.integer_bits, 29)
    start = max(1 - beyond, bounds.get("ge", -beyond), bounds.get("gt", -beyond) + 1)
    return range(start, min(beyond, bounds.get("le", beyond) + 1, bounds.get("lt", beyond)))


def _may_name_agents(shape: Shape) -> bool:
    return any("agent" in part.marks or part.kind == "record" for part in shape.walk())
