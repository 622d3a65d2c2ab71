"""Puts a transition that a candidate program broke in one line, for a prompt or for a person."""

from ..protocol.gate_reports import BrokenTransition
from ..text.quotes import clipped


def describe_broken(case: BrokenTransition) -> str:
    """What happened, and what the program said."""
    truth = [case["next_observation"], case["reward"], case["done"]]
    cause = f"{clipped(case['action'], 80)} on {clipped(case['observation'], 200)}"
    return (
        f"step {case['step']}: {cause} gave {clipped(truth, 200)}; the program said {clipped(case['predicted'], 200)}"
    )
