"""The counts of what did not count in a stretch of history, as results carry them."""

from typing import NamedTuple, TypedDict

_NOUNS = {
    "invalid": ("invalid reply", "invalid replies"),
    "faults": ("faulted action", "faulted actions"),
    "refused": ("refused action", "refused actions"),
    "failed_calls": ("failed model call", "failed model calls"),
    "cut_prompts": ("cut prompt", "cut prompts"),
}


class UncountedJson(TypedDict):
    """The fields of `Uncounted`, as results carry them."""

    invalid: int
    faults: int
    refused: int
    failed_calls: int
    cut_prompts: int


class Uncounted(NamedTuple):
    invalid: int = 0  # answers lost because no reply was of use: plans, rulings, patches and reflections
    faults: int = 0  # actions that raised
    refused: int = 0  # actions that the world refused
    failed_calls: int = 0  # calls that the model or its server refused, failed or cut short, retried or not
    cut_prompts: int = 0  # prompts that were shortened to fit prompt_chars, or that the server cut

    def to_json(self) -> UncountedJson:
        return UncountedJson(
            invalid=self.invalid,
            faults=self.faults,
            refused=self.refused,
            failed_calls=self.failed_calls,
            cut_prompts=self.cut_prompts,
        )

    def describe(self) -> str:
        """The counts that are not zero, as in "3 invalid replies, 1 refused action". Empty if all are."""
        return ", ".join(f"{number:,} {_NOUNS[kind][number != 1]}" for kind, number in self._asdict().items() if number)
