"""A model's thinking is never taken for its answer."""

import json

import pytest

from support.model_runs import WORK, scenario
from support.model_server import choice, completion, plan, step
from worldcode.gamemaster.model_rulings import Judgement
from worldcode.minds.replies.forms import Answer, Draft, Plan, Reflection, Source, Unusable, parse

TAGS = "</think> <think> [THINK] <|channel|>final {"
FORMS = {
    Plan: lambda text: plan(step("say", text=text)),
    Draft: lambda text: {"why": "because", "patch": text},
    Judgement: lambda text: {"verdict": "deny", "text": text},
    Answer: lambda text: {"answer": text},
    Reflection: lambda text: {"text": text},
    Source: lambda text: {"source": text},
}
MARKS = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ('<musing depth="3">', "</musing>"),
    ("<seed:think>", "</seed:think>"),
    ("<思考>", "</思考>"),
    ("[THINK]", "[/THINK]"),
    ("[ponder]", "[/ponder]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("analysis", "assistantfinal"),
]
ANSWERED = [
    *(f"{opening}Perhaps DRAFT. No.{closing}FINAL" for opening, closing in MARKS),
    *(f"Perhaps DRAFT. No.{closing}\nFINAL" for _, closing in MARKS),
    *(f"FINAL\n{opening}Or DRAFT?{closing}" for opening, closing in MARKS[:10]),
    "```thinking\nDRAFT\n```\n```json\nFINAL\n```",
    "<think>DRAFT</think><answer>FINAL</answer><|im_end|>",
    "<think>DRAFT</think><think>DRAFT</think>FINAL</s>",
    "I could pay <name>, as in DRAFT</think>FINAL",
    "<think>I end with </think>, so DRAFT</think>FINAL",
    "<think><answer>DRAFT</answer> <step>DRAFT</step> DRAFT</think>FINAL",
    '<think>{"plan": [{"action": "pa</think>FINAL',
    '{"plan": [{"action": ... no.</think>FINAL',
    "<|begin_of_solution|>FINAL<|end_of_solution|>",
    'I weigh {cash} against {bread: 2}, {"cash": 3} and [m3], in a List<int>. FINAL That is {all}.',
    "FINAL, that is: FINAL",
    "<plan>\nFINAL\n</plan>",
    "<decision>FINAL</decision>",
    "<plan>DRAFT</plan>FINAL",
    "<think />FINAL",
    "[Rules](http://127.0.0.1/rules) allow FINAL",
]
UNANSWERED = [
    *(f"{opening}Perhaps DRAFT, but" for opening, _ in MARKS),
    *(f"{opening}Perhaps DRAFT{closing}" for opening, closing in MARKS),
    *(f"DRAFT{closing}" for _, closing in MARKS),
    "Well. <hmm>DRAFT",
    "Okay<ponder>DRAFT",
    "<think\n>DRAFT",
    "<plan>DRAFT",
    "<plan>Perhaps DRAFT</plan>",
    "<think>a</think><think>DRAFT",
    "<think><reflection>a</reflection> DRAFT",
    "<think><step>a</step> DRAFT",
    "<musing><step>a</step> DRAFT",
    "<think><answer>DRAFT</answer>",
    "At first I thought of DRAFT, but my answer is FINAL",
    "FINAL is better than DRAFT",
    'DRAFT No: {"unfinished": ["',
    '{"outer": [DRAFT, oops, DRAFT',
    '{"a" ' * 2_000,
]


def filled(template, form):
    draft, final = (json.dumps(FORMS[form](text)) for text in (f"draft {TAGS}", f"final {TAGS}"))
    return template.replace("DRAFT", draft).replace("FINAL", final)


@pytest.mark.parametrize("form", FORMS)
def test_only_what_stands_outside_the_thinking_is_an_answer(form):
    for template in ANSWERED:
        assert parse(filled(template, form), form) == parse(filled("FINAL", form), form), template
    assert f"final {TAGS}" in parse(filled("FINAL", form), form).model_dump_json()
    for template in UNANSWERED:
        with pytest.raises(Unusable):
            pytest.fail(f"{template} gave {parse(filled(template, form), form)}")


def test_thinking_in_parts_is_left_out_and_a_reply_of_thinking_alone_is_repaired(start, serve):
    draft = json.dumps(choice("pay", to="r0", amount=1))
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": draft}]},
        {"type": "text", "text": draft, "thought": True},
        {"type": "text", "text": json.dumps(WORK)},
    ]
    replies = [f"<think>{draft}", completion(parts)]
    server = serve(lambda request: replies.pop(0))
    main = start("market", scenario(server, 1))
    main.run(1)
    assert [row["action"] for row in main.actions() if row["agent"] == "r0"] == ["work"]
    assert "thinking, and no answer" in server.requests[1].last
