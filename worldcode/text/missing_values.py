"""How pandas, R, databases and spreadsheets write a missing value in a table."""

_MARKERS = frozenset({"", "na", "n/a", "<na>", "nan", "nat", "none", "null", "#n/a", "\\n"})


def is_missing(cell: str) -> bool:
    """Only for a cell that should hold a number or the like: as text, NA is Namibia and Nan is a name."""
    return cell.casefold() in _MARKERS
