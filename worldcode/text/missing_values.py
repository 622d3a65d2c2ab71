"""How pandas, R, databases and spreadsheets write a missing value in a table."""

_MARKERS = frozenset({"", "na", "n/a", "<na>", "nan", "nat", "none", "null", "#n/a", "\\n"})


def is_missing(cell: str) -> bool:
    """Whether a cell marks a missing value. Not for a column of text, where NA is Namibia and Nan is a name."""
    return cell.casefold() in _MARKERS
