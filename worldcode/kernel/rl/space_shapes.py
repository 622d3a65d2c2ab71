"""The shapes of a view and of actions, from which the host makes spaces."""

import ast
from typing import Any, cast

from worldcode_vm.state import hints
from worldcode_vm.state.journal import node_of
from worldcode_vm.state.records import Record, RecordOf
from worldcode_vm.state.shapes import Shape

from ...protocol.descriptions import SpaceShape
from ...protocol.requests.rl import ActionShapes
from ..definitions import Definition
from ..failures import Stopped
from ..session import Session

_ANY: SpaceShape = {"kind": "any"}
_SCALARS = {bool: "bool", int: "float", float: "float", str: "str"}  # a number that is whole now may not be later
_DEEPEST_RECORD = 8  # Records that each hold several of the next would make a space of exponential size


def _fields(fields: dict[str, SpaceShape]) -> SpaceShape:
    return {"kind": "fields", "fields": fields} if fields else _ANY


def _secret(shape: SpaceShape) -> SpaceShape:
    return {"kind": "secret", "inner": [shape]}


def declared(shape: Shape, within: tuple[Any, ...] = (), in_view: bool = True) -> SpaceShape:
    if not isinstance(shape, RecordOf):
        described = cast(SpaceShape, shape.describe())
        described["inner"] = [declared(part, within, in_view) for part in shape.inner()]
        return described
    if shape.record in within or len(within) >= _DEEPEST_RECORD:
        return _ANY
    fields = {}
    for name, field in shape.record._vm_resolve_fields().items():
        inner = declared(field.shape, (*within, shape.record), in_view)
        fields[name] = _secret(inner) if field.secret and in_view else inner
    return _fields(fields)


def _of_record(session: Session, record: Any) -> SpaceShape:
    """A secret that its owner sees stays in sight, unless some Record has a `visible_to`."""
    fields = {}
    for name, field in record._vm_fields.items():
        is_shown = not field.secret or (not session.program.judges and session.secrets.shown(record, name))
        if is_shown and isinstance(field.shape, RecordOf):
            fields[name] = _of_record(session, getattr(record, field.slot))
        else:
            fields[name] = declared(field.shape) if is_shown else _secret(declared(field.shape))
    return _fields(fields)


def _of_value(session: Session, value: Any) -> SpaceShape:
    if type(value) in _SCALARS:
        return {"kind": _SCALARS[type(value)]}
    if value is None:
        return _ANY
    if isinstance(value, Record):
        return _of_record(session, value)
    if shape := getattr(node_of(value), "shape", None):
        return declared(shape)
    if isinstance(value, dict):
        return _fields({str(key): _of_value(session, item) for key, item in value.items()})
    items = [declared(RecordOf(type(item))) if isinstance(item, Record) else _of_value(session, item) for item in value]
    if type(value) is tuple and items:
        return {"kind": "tuple", "repeats": False, "inner": items}
    return {"kind": "list", "inner": [items[0] if items and items.count(items[0]) == len(items) else _ANY]}


def _promised(session: Session, view: Definition) -> SpaceShape | None:
    """The view's return type, if that is a scalar's. The VM drops return types, so it is read from the source."""
    source = session.program.source
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name == view.name and node.returns is not None:
            try:
                hint = session.program.statements("condition", ast.unparse(node.returns))
                shape = session.read(hint, hints.shape_of)
            except Stopped:
                return None
            is_scalar = shape.required().kind in ("bool", "int", "float", "str", "choice", "union")
            return declared(shape) if is_scalar else None
    return None


def of_view(session: Session, agent: str) -> SpaceShape:
    for view in session.program.roles["view"]:
        session.view(agent)  # it refuses what is not plain data, or is too large to walk
        found: SpaceShape = _promised(session, view) or session.look(
            view, view.function, agent, session.tick, lambda value: _of_value(session, value)
        )
        return found
    return _ANY


def of_actions(session: Session) -> ActionShapes:
    actions = session.program.roles["action"]
    shapes = {
        action.name: {name: declared(parameter.shape, in_view=False) for name, parameter in action.parameters.items()}
        for action in actions
    }
    return ActionShapes(shapes, always=any(action.options.get("when") is None for action in actions))
