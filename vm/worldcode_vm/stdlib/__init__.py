"""The VM's own versions of a few standard modules: the same on every machine, and charged by size."""

from . import typing_module

MODULES: dict[str, dict[str, object]] = {
    "typing": typing_module.MEMBERS,
    "collections.abc": typing_module.ABSTRACT,
}
