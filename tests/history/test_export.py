"""Numbers and text in CSV."""

import csv
import io

import pytest

from worldcode.history.export import render


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        ("-2", "-2"),
        ("2", "2"),
        ("-0.5", "-0.5"),
        ("+2", '"+2"'),
        ("-1.50", '"-1.50"'),
        ("-1e3", '"-1e3"'),
        ("007", '"007"'),
        ("-2+3", '"\'-2+3"'),
        ("-2 or so", '"\'-2 or so"'),
        ("-inf", '"\'-inf"'),
        ("-", '"\'-"'),
        ("-2\n", '"\'-2\n"'),
    ],
)
def test_an_answer_is_guarded_unless_it_is_a_number(answer, written):
    row = {"tick": 1, "agent": "-1", "question": "q", "answer": answer, "invalid": None}
    assert render("answers", [row], "csv").split("\n", 1)[1] == f'1,"-1","q",{written},""\n'


def test_a_metrics_negative_keys_and_values_are_numbers(start):
    world = """
        class World(Record):
            n: int = 0
        @metric
        def opinions(world): return {-2: -3, 1: -0.5, "-x": None}
    """
    table = start(world).repository.export("metrics").split("\n", 1)[1]
    rows = csv.reader(io.StringIO(table), quoting=csv.QUOTE_NONNUMERIC)
    assert [row[2:] for row in rows] == [[-2, -3], [1, -0.5], ["'-x", ""]]
