"""Loads modules and calls their functions, each call under fuel and all or nothing."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import length_hint
from traceback import walk_stack, walk_tb
from typing import Any, NamedTuple, NoReturn

from . import depth, meter
from .compiler.names import closest
from .compiler.pipeline import Compiled, Surroundings, compile_module
from .errors import Failed, Halt, Misuse, Problem, StackFrame
from .exposure import Namespace, program_frame
from .limits import Limits
from .meter import fill
from .probes import Probing, Recorder
from .runtime import attributes, text
from .runtime.builtin_names import BUILTINS
from .runtime.guards import GUARDS
from .series import Series, end_moves
from .special_names import may_define_operators
from .stacks import describe_stack
from .state import journal
from .state.frozen_values import freeze
from .state.journal import entries, extra_places, mode, nested
from .stdlib import MODULES

_KEYS_CHANGED = ("dictionary changed size during iteration",)  # CPython's words, also where `loops` is the cause
_MOST_STACKS = 20  # of one fault; a tick may meet it once for each of its agents
_LONGEST_QUOTE = 200  # characters of a line


class Source(NamedTuple):
    """A module's text, and the file name that its problems are reported under."""

    file: str
    text: str
    library: bool = False  # its failures are blamed on the line that called it


class Module(NamedTuple):
    """A module that has been run. Its own code finds it as the global `_vm_module`."""

    name: str
    names: dict[str, Any]
    library: bool
    compiled: Compiled
    machine: "Machine"


def _print(*values: Any, sep: Any = " ", end: Any = "\n", flush: Any = False) -> None:
    glue = text.to_str(" " if sep is None else sep)
    meter.charge(len(values) * (1 + len(glue) // meter.CHARS))
    line = glue.join(text.paid(text.to_str(value)) for value in values)
    frame = program_frame()
    if frame is not None:
        frame.f_globals["_vm_module"].machine.on_print(line + text.paid(text.to_str(end or "")).removesuffix("\n"))


def _out_of_memory() -> NoReturn:
    meter.halt("memory", "out of memory")


meter.SCOPE.update({**BUILTINS, **GUARDS, "print": _print, "_vm_out_of_memory": _out_of_memory})
depth.make_room()


class Machine:
    """One loaded program. `sources` are its modules, and `host_modules` the host's that it may import.

    With `probing`, the modules in `sources` tell `recorder` what they do.
    """

    def __init__(
        self,
        sources: Mapping[str, Source],
        host_modules: Mapping[str, Mapping[str, object]],
        limits: Limits,
        probing: Probing | None = None,
    ) -> None:
        self.sources, self.limits, self.probing = sources, limits, probing
        self.host_modules = {**MODULES, **host_modules}
        self.has_operators = any(may_define_operators(source.text) for source in sources.values())
        self.modules: dict[str, Module] = {}
        self.recorder = Recorder()
        self.on_print: Callable[[str], None] = lambda line: None
        self.keeps_stacks = True  # a search that meets thousands of faults may do without
        self.stacks_taken: Counter[tuple[object, int]] = Counter()  # by call and line, until the host clears it
        self.written_names: dict[str, str] = {}  # the author's name for each that the host has changed in the source
        self._by_file: dict[str, Compiled] = {}
        self._lines: dict[str, list[str]] = {}  # of each file
        self._fuel = limits._asdict()
        self._frozen: dict[int, Any] = {}
        self._mark = 0  # the journal's length when the running call began

    def load(self, name: str) -> dict[str, Any]:
        """Run a module, once, and give its names."""
        if name not in self.modules:
            self.modules[name] = self._run(name, self.sources[name], {}, self.probing)
        return self.modules[name].names

    def extend(self, name: str, source: Source) -> dict[str, Any]:
        """Run more source that sees the names of module `name`, which stays as it is."""
        inherited = {key: value for key, value in self.load(name).items() if not key.startswith(("_vm", "__"))}
        return self._run(name, source, inherited, None).names

    def close(self) -> None:
        """Let go of the program's frozen values and classes, which the runtime would otherwise keep alive."""
        for identity in self._frozen:
            journal.nodes.pop(identity, None)
        self._frozen.clear()
        attributes.forget_classes()

    def _run(self, name: str, source: Source, inherited: dict[str, object], probing: Probing | None) -> Module:
        """Compile a module, and run its top level with the names in `inherited` already defined."""
        importable = {*self.host_modules, *self.sources} - {name}
        packages = {module.rpartition(".")[0] for module in importable} - {""}
        homes = {member: home for home, members in self.host_modules.items() for member in members}
        around = Surroundings(
            (*BUILTINS, "print"),
            frozenset(importable | packages),
            tuple(homes.items()),
            (*inherited,),
            self.has_operators,
        )
        if probing is not None and probing.file != source.file and not probing.feedback:
            probing = None
        first_site = 0 if probing is None else len(self.recorder.sites)
        compiled = compile_module(source.text, source.file, self.limits, around, probing, first_site)
        self.recorder.sites += compiled.sites
        self._by_file[source.file] = compiled
        self._lines[source.file] = source.text.split("\n")
        module = Module(name, inherited, source.library, compiled, self)
        module.names.update(__builtins__=meter.SCOPE, __name__=name, _vm_module=module, _vm_hints={})
        module.names.update(_vm_depth=depth.Depth(), _vm_import=self._import)
        module.names.update(self.recorder.globals() if probing else {})
        mark = journal.savepoint()
        self.call(self._execute, (module,), "rule_fuel")
        journal.forget_since(mark)  # what the module built is frozen now, and no rollback may undo it
        return module

    def _execute(self, module: Module) -> None:
        """Run a module's code, then freeze what it defined."""
        exec(module.compiled.code, module.names)
        defined = {name: value for name, value in module.names.items() if not name.startswith(("_vm", "__"))}
        for name, value in defined.items():
            try:
                freeze(value, self._frozen)
            except Misuse as error:
                if "place" in vars(error):
                    raise
                located = Misuse(f"{name}: {error}", error.hint)
                vars(located)["place"] = (module.compiled.code.co_filename, module.compiled.bound_on.get(name, 0))
                raise located from None

    def _members(self, name: str) -> dict[str, object]:
        """What can be imported from the module or package `name`."""
        if name in self.sources:
            members = {key: value for key, value in self.load(name).items() if key[0] != "_"}
        else:
            members = dict(self.host_modules.get(name, {}))
        for other in (*self.host_modules, *self.sources):
            package, _, child = other.rpartition(".")
            if package == name:
                members[child] = Namespace(other, self._members(other))
        return members

    def _import(self, name: str, *names: str) -> Any:
        """The `import` statement: the members with these `names`, or with none the whole module."""
        members = self._members(name)
        meter.charge(4)
        for member in names:
            if member not in members:
                meter.charge(500)  # the guess is slow
                guess = closest(member, members)
                hint = f"did you mean {guess}?" if guess else f"it has {', '.join(sorted(members))}"
                raise Misuse(f"{name} has no {member} here", hint)
        return [members[member] for member in names] if names else Namespace(name, members)

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], budget: str, writable: bool = False) -> Any:
        """Call with the fuel that the limit named `budget` gives. If it fails, undo its writes and raise Failed."""
        if mode.calling:
            return self._call_within(function, args, budget, writable)
        self._mark = len(entries)
        fuel = self._fuel[budget]
        tank = fill(budget, fuel, self.limits)
        mode.calling, mode.writable, mode.fast = True, writable, writable and mode.on_write is None
        try:
            result = function(*args)
            tank = meter.tank  # a series has replaced it
            if meter.halted is not None:
                raise meter.halted
            if extra_places or nested:
                end_moves()
            return result
        except (Exception, Halt) as error:
            cause, tank = meter.halted or error, meter.tank
            if isinstance(cause, MemoryError) or getattr(cause, "kind", "") == "memory":
                raise MemoryError from None
            failure = cause if isinstance(cause, Failed) else self._failure(cause, writable and budget == "action_fuel")
            journal.rollback(self._mark)
            meter.halted = None
            raise failure from None
        finally:
            meter.finish(fuel - length_hint(tank))
            mode.calling, mode.writable, mode.fast = False, True, False

    def call_series(self, function: Callable[[Series], Any], budget: str, writable: bool = False) -> Any:
        """As `call`, for a function of the host's that makes a series of calls, and ends each with `next_call`.

        It must not catch what they raise. The first that fails ends the series, and only its writes are undone.
        """
        return self.call(self._run_series, (function, self._fuel[budget]), budget, writable)

    def _run_series(self, function: Callable[[Series], Any], fuel: int) -> Any:
        series = Series(fuel)
        try:
            return function(series)
        finally:
            self._mark = series.mark
            meter.spent += series.fuel_used

    @contextmanager
    def fuel_multiplied(self, budget: str, times: int) -> Iterator[None]:
        """Within the block, a call gets so many `times` the fuel that the limit named `budget` gives."""
        usual = self._fuel[budget]
        self._fuel[budget] = min(usual * times, sys.maxsize)
        try:
            yield
        finally:
            self._fuel[budget] = usual

    def _call_within(self, function: Callable[..., Any], args: tuple[Any, ...], budget: str, writable: bool) -> Any:
        """A call made by another, whose fuel and unsettled moves are put aside meanwhile."""
        outer = meter.suspend()
        places = journal.set_places_aside()
        was_writable, was_fast = mode.writable, mode.fast
        mark = self._mark
        mode.calling = False
        try:
            return self.call(function, args, budget, writable)
        finally:
            self._mark = mark
            meter.resume(outer)
            journal.restore_places(*places)
            mode.calling, mode.writable, mode.fast = True, was_writable, was_fast

    def place(self) -> tuple[str, int]:
        """The statement that is running, outside any library unless the host called that itself."""
        frame = innermost = program_frame()
        while frame is not None and getattr(frame.f_globals.get("_vm_module"), "library", True):
            frame = frame.f_back
        frame = frame or innermost
        return self._statement(frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)

    def places(self) -> list[tuple[str, int]]:
        """As `place`, followed by each statement outside a library whose call led to it."""
        places = []
        frame = program_frame()
        while frame is not None:
            if not getattr(frame.f_globals.get("_vm_module"), "library", True):
                places.append(self._statement(frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        return list(dict.fromkeys(places)) or [self.place()]

    def _statement(self, file: str, line: int) -> tuple[str, int]:
        """The file and first line of the statement that covers `line`."""
        return (file, self._by_file[file].statement_lines.get(line, line)) if file in self._by_file else ("", 0)

    def quote(self, file: str, line: int) -> tuple[int, str]:
        """The first line of the statement that covers `line`, and its text."""
        line, lines = self._statement(file, line)[1], self._lines.get(file, [])
        return line, lines[line - 1].strip()[:_LONGEST_QUOTE] if 0 < line <= len(lines) else ""

    def stack(self) -> list[StackFrame]:
        """The program's calls that are under way, outermost first."""
        frame = program_frame()
        return describe_stack(reversed(list(walk_stack(frame))), self.quote) if frame else []

    def _failure(self, error: BaseException, is_refusable: bool) -> Failed:
        """What ended a call, with its stack. The call's writes have not been undone yet."""
        failure = Failed(self._problem(error))
        if self.keeps_stacks and (not is_refusable or self._is_worth_a_stack(error, failure.problems[0])):
            failure.stack = describe_stack(walk_tb(error.__traceback__), self.quote)
            if isinstance(error.__context__, Failed):  # the host halted this call because an inner one failed
                failure.stack += error.__context__.stack
        return failure

    def _is_worth_a_stack(self, error: BaseException, problem: Problem) -> bool:
        """Whether a call that one of many agents made ended in a fault, and in one that has not become common."""
        if problem.kind == "refused":
            return False
        codes = (frame.f_code for frame, _ in walk_tb(error.__traceback__) if "_vm_module" in frame.f_globals)
        fault = next(codes, None), problem.line
        self.stacks_taken[fault] += 1
        return self.stacks_taken[fault] <= _MOST_STACKS

    def _problem(self, error: BaseException) -> Problem:
        """Describe what ended a call, and find the line of the program to blame."""
        places = []
        trace = error.__traceback__
        while trace is not None:
            if "_vm_module" in trace.tb_frame.f_globals:
                is_library = trace.tb_frame.f_globals["_vm_module"].library
                places.append((is_library, self._statement(trace.tb_frame.f_code.co_filename, trace.tb_lineno)))
            trace = trace.tb_next
        blamed = (
            [place for is_library, place in places if not is_library] or [place for _, place in places] or [("", 0)]
        )
        if isinstance(error, RecursionError):
            error = Halt("call_depth", f"calls are nested past the limit call_depth = {self.limits.call_depth}")
        if isinstance(error, Halt):
            # How deep the host's own stack gets differs between versions, so blame where the descent began.
            return Problem(error.kind, error.message, *blamed[0 if error.kind == "call_depth" else -1], error.hint)
        if (
            isinstance(error, AttributeError)
            and not isinstance(error, Misuse)
            and error.name
            and "_vm_own" not in vars(error)
        ):
            field = error.name.removeprefix("_vm_set_")
            describe = attributes.no_attribute if field == error.name else attributes.cannot_set
            error = describe(error.obj, field)
        if type(error) is RuntimeError and error.args == _KEYS_CHANGED:
            message = "RuntimeError: a dict or set gained or lost a key during a loop over it"
            return Problem("error", message, *blamed[-1], "loop over a copy, as in `for key in list(table)`")
        if isinstance(error, Misuse):
            file, line = vars(error).get("place", blamed[-1])
            return Problem("error", str(error), file, line, error.hint)
        fill("action_fuel", 10_000, self.limits)
        try:
            words = text.to_str(error)[:500]
        except (Exception, Halt):
            words = "(cannot be shown)"
        return Problem("error", f"{type(error).__name__}: {words}".removesuffix(": "), *blamed[-1])
