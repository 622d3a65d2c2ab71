"""Makes a counterexample easy to read: rest values where they will do, and otherwise few digits."""

from collections.abc import Callable

from .interfaces import Case, Range, rest_value

ATTEMPTS = 200


def shrink(case: Case, ranges: dict[str, Range], fails: Callable[[Case], bool]) -> Case:
    """A simpler case that still fails. Calls `fails` at most ATTEMPTS times."""
    attempts_left = ATTEMPTS
    # Every input is tried at rest before any is tried at length.
    for effort in (1, 12, ATTEMPTS, ATTEMPTS):
        for name, ends in ranges.items():
            for value in _simpler(case[name], *ends)[:effort]:
                if not attempts_left:
                    return case
                attempts_left -= 1
                if fails(attempt := case | {name: value}):
                    case = attempt
                    break
    return case


def _simpler(value: float, low: float, high: float) -> list[float]:
    """Numbers in the range that are simpler than `value`, the simplest first."""

    def cost(number: float) -> tuple[bool, int, bool, float, bool]:
        digits = repr(abs(number)).partition("e")[0].replace(".", "").strip("0")
        size = max(abs(number), 1.0 / abs(number)) if number else 0.0  # 0.001 is no simpler than 0.1
        return number != rest_value(low, high), len(digits), not number.is_integer(), size, number < 0.0

    options = [rest_value(low, high), low, high, 1.0, -1.0, 0.1, -0.1, 0.001, -0.001]
    for places in range(16):
        # Going through decimal text is exactly rounded everywhere; powers of ten are not.
        digits, _, exponent = f"{value:.{places}e}".replace(".", "").partition("e")
        options += [float(f"{int(digits) + step}e{int(exponent) - places}") for step in (0, -1, 1)]
    fitting = dict.fromkeys(option + 0.0 for option in options if low <= option <= high)
    return sorted((option for option in fitting if cost(option) < cost(value)), key=cost)
