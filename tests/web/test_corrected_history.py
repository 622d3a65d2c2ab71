"""The page, on a history that met a fault which has since been corrected."""

import shutil

from support.harness import ROOT


def test_it_shows_the_recorded_state_and_why_names_the_tick_that_differs(visit):
    client = visit(shutil.copy(ROOT / "tests/frozen/corrected-faults/store.sqlite", "old.worldcode"))
    assert client.get("/history", params={"branch": "queue"}).status_code == 200
    answer = client.get("/history/why", params={"branch": "dedupe", "why": '["known"]'})
    assert answer.status_code == 409 and "tick 3" in answer.text and "CHANGELOG.md" in answer.text
