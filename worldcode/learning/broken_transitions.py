"""A learned program's observations and predictions, short enough for a prompt or a line of output."""

from typing import Any

from ..protocol.gate_reports import BrokenTransition
from ..text.quotes import quoted


def clipped(value: Any, most: int) -> str:
    """`value` as JSON, with its middle cut out if it is longer than `most`."""
    text = quoted(value)
    return text if len(text) <= most else f"{text[: most // 2]} ...(cut)... {text[-most // 2 :]}"


def described(case: BrokenTransition) -> str:
    """A transition that a patch broke: what happened, and what the program said."""
    truth = [case["next_observation"], case["reward"], case["done"]]
    cause = f"{clipped(case['action'], 80)} on {clipped(case['observation'], 200)}"
    return (
        f"step {case['step']}: {cause} gave {clipped(truth, 200)}; the program said {clipped(case['predicted'], 200)}"
    )
