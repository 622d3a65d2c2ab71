"""Notes when an action or a rule reads a secret that is not its actor's."""

import ast
from functools import cache
from itertools import islice
from typing import Any

from worldcode_vm.exposure import program_frame
from worldcode_vm.state.journal import mode

from ..definitions import Definition
from ..session import Session


@cache
def _only_adjusted(source: str) -> set[tuple[int, str]]:
    """The lines on which a field is read only by `+=` and its kin, which tell the program nothing."""
    nodes = list(ast.walk(ast.parse(source)))
    adjusted = {
        (node.lineno, node.target.attr)
        for node in nodes
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute)
    }
    return adjusted - {
        (node.lineno, node.attr) for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    }


class SecretAudit:
    """Notes which of the `audited` actions and rules read a secret that is not their actor's."""

    def __init__(self, session: Session, audited: list[str]) -> None:
        self.session = session
        self.audited = audited
        self.peeks: dict[tuple[str, str], None] = {}
        self._call = self._actor = ""

    def begin(self, definition: Definition, actor: str | None) -> None:
        if definition.name in self.audited:
            self._call = definition.title
            self._actor = actor or ""
            mode.on_secret = self._on_secret

    def end(self, kept: bool) -> None:
        mode.on_secret = None

    def _on_secret(self, record: Any, field: str) -> None:
        peek = self._call, f"{type(record).__name__}.{field}"
        frame = program_frame()
        if peek not in self.peeks and frame is not None:
            module = frame.f_globals["_vm_module"]
            adjusts = (frame.f_lineno, field) in _only_adjusted(module.machine.sources[module.name].text)
            # A rule has no actor, so for it a field is public if the first and the last agent can both see it.
            roster = self.session.roster
            readers = [self._actor] if self._actor else [*islice(roster, 1), *islice(reversed(roster), 1)]
            if not adjusts and self.session.secrets.is_peek(record, field, readers):
                self.peeks[peek] = None
