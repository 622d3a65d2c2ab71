"""One spelling for the numbers and truth values in a table's columns."""

import re

_SPACES = "' \u00a0\u202f\u2019"
_FORMS = {
    mark: re.compile(rf"[+-]?([0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACES}][0-9]{{3}})+)([{mark}][0-9]+)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}


def _marks(column: list[str]) -> set[str]:
    """The decimal marks with which every cell is a number."""
    return {mark for mark, form in _FORMS.items() if all(form.fullmatch(cell) for cell in column if cell)}


def _respelt(column: list[str], mark: str) -> list[str]:
    table = str.maketrans(mark, ".", _SPACES + ".,".replace(mark, ""))
    return [cell.translate(table) for cell in column]


def normalise(columns: list[list[str]], commas_may_be_decimal: bool) -> list[list[str]]:
    """A column that holds any other text stays as it is, and so does a 1,234 that nothing in the file explains.

    Between commas, "3,4" is more often text than a number, so there it is left for the field's type to decide.
    """
    marks = [_marks(column) for column in columns]
    usual = {mark for found in marks if len(found) == 1 for mark in found}
    result = []
    for column, found in zip(columns, marks, strict=True):
        found = found if len(found) == 1 else found & usual
        if found == {"."} or (found == {","} and commas_may_be_decimal):
            column = _respelt(column, *found)
        elif all(cell.lower() in ("true", "false", "") for cell in column):
            column = [cell.lower() for cell in column]
        result.append(column)
    return result
