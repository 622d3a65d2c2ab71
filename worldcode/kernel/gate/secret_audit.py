"""Confirms, as calls run, that a read which may disclose a secret does read another agent's."""

import ast
from functools import cache
from itertools import islice
from typing import Any

from worldcode_vm.exposure import program_frame
from worldcode_vm.state.journal import mode, rooted

from ...protocol.inputs import WORLD
from ...protocol.requests.gate import Disclosure, TrialSetting
from ..definitions import Definition
from ..session import Session
from .analysis.disclosures import statement_lines
from .limit_audit import LimitAudit


@cache
def _only_adjusted(source: str) -> set[tuple[int, str]]:
    """The lines on which a field is read only by `+=` and its kin, which tell the program nothing."""
    nodes = statement_lines(ast.parse(source))
    adjusted = {
        (node.lineno, node.target.attr)
        for node in nodes
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute)
    }
    loads = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)]
    return adjusted - {(line, node.attr) for node in loads for line in (node.lineno, nodes[node])}


class SecretAudit:
    """Watches the calls of a trial. `peeks` holds each call that a person should look at, with what it did."""

    def __init__(self, session: Session, setting: TrialSetting) -> None:
        self.session = session
        self.peeks: dict[tuple[str, str], None] = {}
        self._limits = LimitAudit(session, setting["limits"]) if setting.get("limits") else None
        self._audited: dict[str, list[Disclosure]] = {}
        for row in setting["audited"]:
            disclosure = Disclosure(*row)
            self._audited.setdefault(disclosure.call, []).append(disclosure)
        self._watched: list[Disclosure] = []
        self._call = self._actor = ""

    @property
    def is_needed(self) -> bool:
        """Whether it has anything to watch for."""
        return bool(self._limits or self._audited)

    def begin(self, definition: Definition, actor: str | None) -> None:
        if self._limits:
            self._call = definition.title
            self._limits.begin(definition.title)
        if definition.name in self._audited:
            self._watched = self._audited[definition.name]
            self._call = definition.title
            self._actor = actor or ""
            mode.on_secret = self._on_secret

    def end(self, kept: bool) -> None:
        mode.on_secret = None
        if self._limits and kept:
            for deed in self._limits.overstepped():
                self.peeks[self._call, deed] = None

    def _on_secret(self, record: Any, field: str) -> None:
        frame = caller = program_frame()
        while caller is not None and getattr(caller.f_globals.get("_vm_module"), "name", "") != WORLD:
            caller = caller.f_back  # a standard part reads on behalf of the line that called it
        if frame is None or caller is None:
            return
        line = caller.f_lineno
        for read in self._watched:
            if read.first_line <= line <= read.last_line and read.field in (field, "*"):
                peek = self._call, f"reads {type(record).__name__}.{field}, which reaches {read.reaches}"
                if peek not in self.peeks and self._is_anothers(record, field, read):
                    module = frame.f_globals["_vm_module"]
                    if (frame.f_lineno, field) not in _only_adjusted(module.machine.sources[module.name].text):
                        self.peeks[peek] = None

    def _is_anothers(self, record: Any, field: str, read: Disclosure) -> bool:
        if read.is_targeted and not rooted(record):
            return True  # it may have been taken out of the state only to be read
        # A rule has no actor, so for it, and for what an actor gives away, a field is public
        # if the first and the last agent can both see it.
        roster = self.session.roster
        is_for_actor = self._actor and not read.is_actors
        readers = [self._actor] if is_for_actor else [*islice(roster, 1), *islice(reversed(roster), 1)]
        return self.session.secrets.is_peek(record, field, readers)
