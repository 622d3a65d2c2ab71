"""Probes record what a program does, and change neither its results nor its fuel."""

import textwrap

import pytest

from support.vm_harness import function, running
from support.vm_programs import container_program, looping_program, state_program
from worldcode_vm.errors import Failed
from worldcode_vm.probes import Probing
from worldcode_vm.state import journal


def everything(source):
    return Probing("world.py", frozenset(range(source.count("\n") + 2)), feedback=True)


def results_of(source, probing):
    """For each step of a generated program: how it ends, its fuel, and the state after it."""
    results = []
    with running(source, probing=probing) as program:
        for name in program.names:
            if name.startswith("step"):
                try:
                    ending = repr(program.call(name))
                except Failed as failure:
                    ending = failure.problems[0]
                journal.commit()
                results.append((ending, program.fuel, program.dump()))
    return results


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("generate", [state_program, container_program, looping_program])
def test_generated_programs_run_alike(generate, seed):
    source = generate(seed, 16)
    plain = results_of(source, None)
    assert len(plain) >= 16 and results_of(source, everything(source)) == plain


@pytest.mark.parametrize(
    "expression",
    [
        "[note(1) < note(2) < note(0) < note(5), seen]",
        "[note(0) and note(1) or note(2), seen]",
        "[3 not in range(5), 'a' in 'cat', 2 in {1, 2}, 1 in iter([1]), None is None]",
        "[min(1, 1.0), max(1.0, 1), min('b', 'a'), 10**400 > 1.5, float('nan') < 1, (1, 2) <= (1, 3)]",
        "[f'{1 if seen else 2:>{max(2, 3)}}', {k: k > 1 for k in range(3) if k != 1}, (lambda x: x or 7)(0)]",
        "[7 // note(2), 7 % note(4), '%s' % note('x'), (lambda a, b: a * b / (a + b) < a / b < 9)(1, 2)]",
        "1 / len(seen)",
        "1 < 'a'",
        "1 in 2",
    ],
)
def test_each_kind_of_probe_leaves_an_expression_as_it_is(expression):
    source = function(f"seen = []\ndef note(x):\n    seen.append(x)\n    return x\nreturn {expression}")

    def outcome(probing):
        with running(source, probing=probing) as program:
            try:
                return repr(program.call()), program.fuel
            except Failed as failure:
                return failure.problems[0], program.fuel

    assert outcome(everything(source)) == outcome(None)


@pytest.mark.parametrize("feedback", [False, True])
def test_it_knows_the_statements_and_branches_that_never_ran(feedback):
    source = textwrap.dedent("""\
        def main(n):
            "A docstring."
            if n > 5: n = 0
            a = 1 if n else 2
            b = n or 3
            c = [x for x in range(n) if x > 9]
            d = f"{n and 4}"
            if n < 0:
                raise ValueError
            e = 5 < n < main(0)
            f = 0 < n < abs(n)
            return n > 0 and n
        """)
    with running(source, probing=Probing("world.py", frozenset(range(20)), feedback)) as program:
        program.call("main", 1)
        recorder = program.machine.recorder
        assert [recorder.sites[site].line for site in recorder.unreached()] == [3, 4, 5, 6, 10]
        assert ((1, 5) in recorder.operands.values()) is feedback


def test_a_call_cannot_hide_in_a_raise_or_a_message():
    source = textwrap.dedent("""\
        def main(items):
            if not items: raise ValueError(items.pop())
            assert items, items.pop()
            assert items, "empty"
            return 0 <= 1 <= abs(items[0]) + 1
        """)
    with running(source, probing=Probing("world.py", frozenset(range(20)))) as program:
        program.call("main", [1])
        recorder = program.machine.recorder
        assert [recorder.sites[site].line for site in recorder.unreached()] == [2, 3]
