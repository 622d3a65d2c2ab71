"""How the members of a collection give the agents' names, as far as the source of @agents shows it."""

import ast
import re
from typing import NamedTuple

from .variables import variable_names

_INTEGER = re.compile(r"-?[0-9]{1,4300}")


class Spelling(NamedTuple):
    """A member gives the name `prefix + str(member[part].field)`. It may do without any of the three."""

    prefix: str = ""
    field: str = ""
    part: int | None = None

    def values_for(self, name: str) -> list[str | int]:
        """The strs and ints that may be spelt as `name`."""
        if not name.startswith(self.prefix):
            return []
        rest = name.removeprefix(self.prefix)
        return [rest, int(rest)] if _INTEGER.fullmatch(rest) else [rest]


NAMES, PAIRS = Spelling(), Spelling(part=0)  # the names themselves, and pairs that begin with them


def of_source(element: ast.expr, target: ast.expr, spelling: Spelling | None) -> Spelling | None:
    """The spelling of a loop's source, if each round binds `target` and gives `element`, which has `spelling`."""
    if spelling == NAMES:
        prefix, field = "", ""
        match element:
            case ast.JoinedStr([ast.Constant(str() as prefix), ast.FormattedValue(element, -1, None)]) | ast.BinOp(
                ast.Constant(str() as prefix), ast.Add(), element
            ):
                pass
        match element:
            case ast.JoinedStr([ast.FormattedValue(element, -1, None)]) | ast.Call(ast.Name("str"), [element], []):
                pass
        if isinstance(element, ast.Attribute):
            field, element = element.attr, element.value
        spelling = Spelling(prefix, field)
    if spelling is None or not isinstance(element, ast.Name):
        return None
    match target:
        case ast.Name(id=element.id):
            return spelling
        case ast.Tuple(elts=[first, second]) if spelling.part is None:
            for part, (own, other) in enumerate([(first, second), (second, first)]):
                if getattr(own, "id", "") == element.id and element.id not in variable_names([other], stored=True):
                    return spelling._replace(part=part)
    return None
