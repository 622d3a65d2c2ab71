"""A world's actions, and the forms of replies, as a model sees them: as JSON Schema, and in words."""

from collections.abc import Sequence
from typing import Any, get_args

from ...protocol.descriptions import DefinitionDescription, FieldDescription, Records, ShapeDescription
from ...protocol.paths import Change
from ...text.quotes import quoted

BUILT_IN = IDLE, PROPOSE = "do-nothing", "propose-patch"  # the hyphens keep them apart from any action's name

_TYPES = {"int": "integer", "float": "number", "str": "string", "bool": "boolean", "None": "null"}
_NUMBER_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_WORDS = {
    "ge": ">=",
    "le": "<=",
    "gt": ">",
    "lt": "<",
    "multiple_of": "multiple of",
    "min_length": "length >=",
    "max_length": "length <=",
}
_LONGEST_GRAMMAR_STRING = 1_000  # llama.cpp fails on a maxLength of 2,000; the world checks lengths anyway


def object_of(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _schema(shape: ShapeDescription, records: Records, within: tuple[str, ...] = ()) -> dict[str, Any]:
    kind, bounds = shape["kind"], shape.get("bounds", {})
    inner = [_schema(part, records, within) for part in shape.get("inner", ())]
    if kind == "choice":
        kinds = list(dict.fromkeys(_TYPES.get(type(value).__name__, "null") for value in shape["values"]))
        listed = {"enum": shape["values"]} if len(shape["values"]) <= 200 else {}
        return {"type": kinds[0] if len(kinds) == 1 else kinds, **listed}
    if kind in ("optional", "union"):
        return {"anyOf": inner + [{"type": "null"}] * (kind == "optional")}
    if kind == "record":
        if shape["name"] in within:
            return {"type": "object", "additionalProperties": True}
        below = (*within, shape["name"])
        return object_of(
            {name: _schema(field["shape"], records, below) for name, field in records[shape["name"]].items()}
        )
    if kind == "dict":
        return {"type": "object", "additionalProperties": inner[1]}
    if kind in ("list", "set", "tuple"):
        if kind == "tuple" and not shape["repeats"]:
            bounds = {"min_length": len(inner), "max_length": len(inner)}
        sizes = {{"min_length": "minItems", "max_length": "maxItems"}[key]: size for key, size in bounds.items()}
        return {"type": "array", "items": inner[0] if len(inner) == 1 else {"anyOf": inner}, **sizes}
    limits = {_NUMBER_BOUNDS[key]: bound for key, bound in bounds.items() if key in _NUMBER_BOUNDS}
    if bounds.get("max_length", _LONGEST_GRAMMAR_STRING + 1) <= _LONGEST_GRAMMAR_STRING:
        limits["maxLength"] = bounds["max_length"]
    return {"type": _TYPES[kind], **limits}


def _is_strict(schema: Any) -> bool:
    if isinstance(schema, dict):
        return schema.get("additionalProperties", False) is False and all(map(_is_strict, schema.values()))
    return not isinstance(schema, list) or all(map(_is_strict, schema))


def named(name: str, properties: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "schema": object_of(properties), "strict": _is_strict(properties)}


def built_in(may_propose: bool) -> list[dict[str, Any]]:
    choices = [{"name": IDLE, "doc": "Let this tick pass.", "parameters": {}}]
    return (
        choices + [{"name": PROPOSE, "doc": "Propose a change to the world's rules.", "parameters": {}}] * may_propose
    )


def text_of(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def list_of(items: dict[str, Any], most: int, least: int = 0) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


_FORECASTS = list_of(object_of({"path": text_of(100), "change": {"type": "string", "enum": list(get_args(Change))}}), 3)
_CLAIM = {"text": text_of(500), "evidence": list_of(text_of(12), 8, 1)}

SIMULATION = named(
    "simulation",
    {"steps": list_of(object_of({"refused": {"anyOf": [{"type": "null"}, text_of(200)]}, "expect": _FORECASTS}), 100)},
)
REFLECTION = named("reflection", {**_CLAIM, "importance": {"type": "integer", "minimum": 1, "maximum": 10}})
PATCH = named("patch", {"why": text_of(300), "patch": {"type": "string"}})
INSTRUCTION = named("instruction", {"instruction": text_of(800)})


def call(action: DefinitionDescription, records: Records) -> dict[str, Any]:
    """The properties of an object that names this action and gives its arguments."""
    arguments = {name: _schema(found["shape"], records) for name, found in action["parameters"].items()}
    return {"action": {"type": "string", "enum": [action["name"]]}, "args": object_of(arguments)}


def plan(actions: list[DefinitionDescription], records: Records, ticks: int) -> dict[str, Any]:
    times = {"times": {"type": "integer", "minimum": 1, "maximum": ticks}}
    most = ticks * (1 + sum(action.get("free", 0) for action in actions))
    steps = list_of(
        {"anyOf": [object_of(call(action, records) | times) for action in actions]}, min(most, 2 * ticks + 4), 1
    )
    conclusion = {"anyOf": [{"type": "null"}, object_of(_CLAIM)]}
    return named("plan", {"note": text_of(300), "plan": steps, "expect": _FORECASTS, "conclusion": conclusion})


def pick(candidates: int) -> dict[str, Any]:
    return named("pick", {"why": text_of(500), "choice": {"type": "integer", "minimum": 0, "maximum": candidates}})


def answer(choices: Sequence[str]) -> dict[str, Any]:
    return named("answer", {"answer": {"type": "string", "enum": list(choices)} if choices else text_of(1_000)})


def _in_words(shape: ShapeDescription, records: Records) -> str:
    notes = [f"{_WORDS[key]} {bound}" for key, bound in shape.get("bounds", {}).items()]
    notes += ["an agent's name"] * ("agent" in shape.get("marks", ()))
    notes += [quoted(shape["description"])] if shape.get("description") else []
    for name, fields in records.items():
        if name in shape["name"].replace("[", " ").replace("]", " ").replace(",", " ").split():
            notes.append(
                f"{name} is an object with " + ", ".join(f"{key}: {f['shape']['name']}" for key, f in fields.items())
            )
    return str(shape["name"]) + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")


def _argument(name: str, parameter: FieldDescription, records: Records) -> str:
    default = f" = {quoted(parameter['default'])}" if "default" in parameter else ""
    return f"{name}: {_in_words(parameter['shape'], records)}{default}"


def describe(action: DefinitionDescription, records: Records) -> str:
    """Some servers enforce the schema but never show it to the model. Another agent may have written the docstring."""
    doc = f": {quoted(' '.join(action['doc'].split()))}" if action["doc"] else ""
    arguments = ", ".join(_argument(name, found, records) for name, found in action["parameters"].items())
    free = f" (Free: up to {action['free']} a tick, before the tick's main action.)" if action.get("free") else ""
    return f"- {action['name']}({arguments}){doc}{free}"
