"""Interviews. The answers are scripted."""

import csv
import io
import json
from pathlib import Path

import pytest

import worldcode
from support.household import HOUSE, cast, line, plans, shown
from support.model_server import error
from worldcode.text.arguments import questionnaire
from worldcode.text.files import decode

QUESTIONS = ['Is the café "fair", to you?', "Are you well? [Yes | No]"]


def witness(request):
    if request.form != "answer":
        return plans()(request)
    return {"answer": "yes" if "one of" in request.last else f"=I have {shown(request)['cash']}"}


@pytest.fixture
def played(start, serve):
    server = serve(witness)
    main = start(HOUSE, cast(server, "*", 'memory.embeddings = "m"\nmacroturn = 2'))
    main.run(4, actions=[line(2, "b", "say", to="a", text="hello there")], others="minds")
    server.requests = []
    return main, server


def test_it_asks_at_any_tick_and_each_question_stands_alone(played):
    main, server = played
    rows = main.interview("a", QUESTIONS, at=1) + main.interview("a", "Who spoke?")
    assert [(row["tick"], row["answer"]) for row in rows] == [(1, "=I have 11"), (1, "Yes"), (4, "=I have 14")]
    asked = [request for request in server.requests if request.form == "answer"]
    assert ["hello there" in request.last for request in asked] == [False, False, True]
    assert "café" not in asked[1].prompt and [request.memories for request in asked] == [r["memories"] for r in rows]
    server.script = lambda request: {"answer": "perhaps"}
    (row,) = main.interview("a", QUESTIONS[1])
    assert row["answer"] is None and "must be one of" in row["invalid"]


def test_a_questionnaire_of_everyone_leaves_the_repository_byte_identical(played, wc):
    path = Path(played[0].repository.location)
    played[0].repository.close()
    before = {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()}
    Path("questions.txt").write_text("\r\n\r\n".join(QUESTIONS), encoding="utf-16")
    told = wc("--repo", path, "interview", "*", "main@3", "--questions", "questions.txt", "-o", "answers.csv")
    assert {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()} == before
    with open("answers.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["agent"], row["question"], row["answer"]) for row in csv.DictReader(file)]
    answers = ["'=I have 13", "Yes", "'=I have 12", "Yes"]
    assert rows == list(zip("aabb", QUESTIONS * 2, answers, strict=True)) and "b: Yes" in told


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff{0}\r\n{1}\r\n\r\n",
        " {0}\xa0\r\r\t{1}\x1a",
        '"Is the café ""fair"", to you?"\n{1}\n',
        '"Is the café ""fair"", to you?";;\n;;\n"{1}";;\n',
        "{0}\t\t\n{1},\n",
    ],
)
def test_a_questionnaire_reads_the_same_however_it_was_saved(saved):
    assert questionnaire(decode(saved.format(*QUESTIONS).encode(), "questions")) == QUESTIONS


def test_answers_that_were_paid_for_outlive_an_outage(played, wc, monkeypatch):
    main, server = played
    server.script = lambda request: error(503, "down") if "second" in request.last else witness(request)
    monkeypatch.setattr("sys.stdin", io.StringIO("first?\nsecond?\n"))
    wc("--repo", main.repository.location, "interview", "a", "-o", "a.jsonl", code=3)
    assert "stores nothing" in wc.err and "are kept" not in wc.err
    assert [json.loads(row)["question"] for row in Path("a.jsonl").read_text().splitlines()] == ["first?"]


def test_bad_usage_is_refused_before_any_call(played, start, wc):
    main, server = played
    Path("q.txt").write_text("Why?")
    for out, cause in [("nowhere/a.csv", "cannot write"), ("q.txt", "would replace")]:
        wc("--repo", main.repository.location, "interview", "a", "--questions", "q.txt", "-o", out, code=2)
        assert cause in wc.err
    for branch, agent, question, cause in [
        (main, "z", "Why?", "no agent"),
        (main, "a", " ", "no question"),
        (start(HOUSE), "a", "Why?", "no model plays"),
    ]:
        with pytest.raises(worldcode.UsageError, match=cause):
            branch.interview(agent, question)
    assert server.requests == []
