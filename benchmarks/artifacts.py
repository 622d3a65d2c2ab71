"""An artifact's program, compiled and interpreted."""

from collections.abc import Iterator
from random import Random

from worldcode_artifacts import compile_program, interface, interpret

from .timing import Row, paired, seconds

_PLANTER = interface(
    sensors={"moisture": (0, 1), "heat": (-10, 50), "rain": (0, 1), "tank": (0, 100)},
    actuators={"water": (0, 1), "shade": (0, 1)},
    memory={"trend": (0, 1)},
)
_SOURCE = """
trend = 0.8 * trend + 0.2 * moisture
need = max(0.6 - trend, 0) * 3 - rain
water = min(need, tank / 20) if moisture < 0.9 else 0
shade = (heat - 25) / 10
"""


def runs() -> Iterator[Row]:
    program = compile_program(_SOURCE, _PLANTER)
    random = Random(0)
    cases = [[random.uniform(*ends) for _, ends in _PLANTER.sensors + _PLANTER.memory] for _ in range(50_000)]
    if program.instructions != 16 or any(program.run(*case) != interpret(program, *case) for case in cases):
        raise AssertionError("the program must have 16 instructions, and give the same answers both ways")

    def compiled() -> None:
        for moisture, heat, rain, tank, trend in cases:
            program.run(moisture, heat, rain, tank, trend)

    def interpreted() -> None:
        for moisture, heat, rain, tank, trend in cases:
            interpret(program, moisture, heat, rain, tank, trend)

    ratio, slow, fast = paired(lambda: seconds(interpreted), lambda: seconds(compiled))
    rate = len(cases) / fast
    yield Row("artifact program of 16 instructions", f"{rate:,.0f} runs/s", ">= 300,000", rate >= 300_000)
    figure = f"{ratio:.1f}x (interpreter {len(cases) / slow:,.0f} runs/s)"
    yield Row("artifact program against a plain interpreter", figure, ">= 5x", ratio >= 5)
