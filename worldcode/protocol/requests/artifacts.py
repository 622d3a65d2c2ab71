"""The requests with which the host searches for readings on which an artifact's program breaks a property."""

from collections.abc import Sequence

from ..inputs import Input
from ..messages import SessionRequest


class ListArtifactPrograms(SessionRequest[list[list[tuple[str, str]]]]):
    """For each input, tried alone and undone, give the kind and source of each program that it would have accepted."""

    inputs: Sequence[Input]


class FindFailingCase(SessionRequest[int | None]):
    """Give the index of the first case on which the program breaks a property of its kind, or None."""

    kind: str
    source: str
    cases: list[dict[str, float]]
