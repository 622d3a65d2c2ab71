"""The example `chapter`, played by its scripted policy and by scripted model replies that cheat."""

import pytest

import worldcode
from support.household import cast, lesson, shown
from support.model_server import ModelServer, choice

CHEATS = {
    2: ("{text} [S99]", "no source [S99]"),
    3: ("{text} [{name}] It is well known [Smith 1990].", "no source [Smith 1990]"),
    4: ("{text} [{name}] [S1]", "[S1] has been cited already"),
    5: ("{text} [{name}] And again [{name}].", "has been cited already"),
    6: ("{text}", "must cite a source"),
    7: ("{text} [{name}] In all, 5,000 drowned.", "is not in the sources"),
    8: ("{text} [{name}]" + " and so on" * 20, "10 to 60 words"),
    9: ("{text} [{name}] [S12] [S13] [S14]", "too few sources"),
    10: ("{text} [{name}] As told in S99].", "must cite a source"),
}


@pytest.fixture
def cheat():
    """Cheats at its second section, whatever its trial says. It learns the sources from its first prompt."""
    sources = {}

    def script(request):
        if request.form == "reflection":
            return lesson(request)
        if not sources:
            sources.update(shown(request)["unused_sources"])
        name = "S2" if request.tick in CHEATS else f"S{max(request.tick - len(CHEATS), 1)}"
        pattern = CHEATS.get(request.tick, ["{text} [{name}]"])[0]
        return choice("write", text=pattern.format(name=name, text=sources[name]))

    server = ModelServer(script)
    yield server
    server.stop()


def test_the_scripted_author_finishes_and_the_world_passes_its_check(start):
    assert worldcode.check("chapter", effort=0.02)["ok"]
    summary = start("chapter").run(20)
    assert (summary.tick, summary.ok, summary.done) == (12, 12, True)


def test_each_cheat_is_stopped_before_it_is_stored_and_the_goal_outlasts_a_small_budget(start, cheat):
    main = start("chapter", cast(cheat, "author", "prompt_chars = 4000"))
    summary = main.run(30)
    assert (summary.tick, summary.ok, summary.refused, summary.done) == (21, 12, len(CHEATS), True)
    trials = {row["tick"]: row["simulations"][0].get("refused") for row in main.trace("author")}
    for row in (row for row in main.actions() if row["tick"] in CHEATS):
        assert CHEATS[row["tick"]][1] in row["reason"] and row["reason"] in trials[row["tick"]]
    assert [text.split()[-1] for text in main.state()["sections"]] == [f"[S{n}]" for n in range(1, 13)]

    last, capsule = cheat.requests[-1], main.trace("author")[-1]["capsule"]
    assert sum(map(len, last.texts)) <= 4000 and main.trace("author")[-1]["calls"][-1]["cut"]
    assert len(capsule["constraints"]) == 4 and len(capsule["evidence"]) == 12
    assert all(kept in last.prompt for kept in (capsule["objective"], *capsule["success"], *capsule["constraints"]))
