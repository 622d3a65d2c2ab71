"""A world of several files, through patches, the gate, why and what models are shown."""

import textwrap
from pathlib import Path

import pytest

import worldcode
from worldcode.linking.on_disk import read_patch, read_world
from worldcode.patches.diffs import trace_diff
from worldcode.patches.hidden_code import HiddenCode, shown_source
from worldcode.patches.routing import with_fragment
from worldcode.protocol.project import Project

FILES = {
    "world.py": """
        import books
        import laws.wages
        from state import World
        from worldcode.lang import agents, invariant, metric, setup, view

        LIMIT = 1


        @setup
        def start(world: World, ctx):
            for name in ("ada", "bo"):
                world.people[name] = books.new_person()


        @agents
        def everyone(world):
            return list(world.people)


        @view
        def look(world, ctx):
            return {"cash": world.people[ctx.actor].cash}


        @invariant
        def money_is_kept(world):
            total = books.total(world)
            return total == 1000


        @metric
        def treasury(world):
            return world.treasury


        import bots
    """,
    "state.py": """
        from worldcode.lang import Record, Secret


        class Person(Record):
            cash: Secret[int] = 0


        class World(Record):
            people: dict[str, "Person"] = {}
            treasury: int = 1000
    """,
    "books.py": """
        import state as s

        LIMIT = 2


        def new_person() -> "s.Person":
            return s.Person()


        def total(world):
            return world.treasury + sum(person.cash for person in world.people.values())
    """,
    "laws/wages.py": """
        from worldcode.lang import action, require

        WAGE = 3


        @action
        def work(world, ctx):
            require(world.treasury >= WAGE, "no money")
            world.treasury -= WAGE
            world.people[ctx.actor].cash += WAGE
    """,
    "bots.py": """
        import plans
        from worldcode.lang import act, policy


        @policy
        def diligent(seen, ctx):
            return act(plans.AGENDA)
    """,
    "plans.py": 'AGENDA = "work"',
}
TAX = """\
from worldcode.lang import rule
from world import LIMIT


@rule(every=LIMIT)
def tax(world, ctx):
    for person in world.people.values():
        world.treasury += person.cash // 2
        person.cash -= person.cash // 2
"""


@pytest.fixture
def main(tmp_path):
    for path, text in FILES.items():
        (tmp_path / "town" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "town" / path).write_text(textwrap.dedent(text).strip() + "\n")
    with worldcode.init("town", "repo") as repository:
        yield repository.branch("main")


def files_of(branch):
    return Project(branch.source()).files


def landed(branch, patch, **options):
    """Commit a patch, and give the files that it changed."""
    before = files_of(branch)
    proposal = branch.propose(patch, **options)
    assert proposal.status == "pending", proposal.stages
    proposal.approve()
    after = files_of(branch)
    for path, text in after.items():  # the files give the same source again
        Path("again", path).parent.mkdir(parents=True, exist_ok=True)
        Path("again", path).write_text(text)
    assert read_world(Path("again/world.py")) == branch.source()
    return {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}


def problem_of(proposal):
    assert proposal.status == "refused"
    return next(stage for stage in proposal.stages if stage.get("problems"))["problems"][0]


def test_a_patch_replaces_a_definition_where_it_lives_and_is_shown_by_file(main, wc):
    changed = landed(main, "WAGE = half(10)\n\ndef half(n):\n    return n // 2\n")
    assert list(changed) == ["laws/wages.py"] and "def half" in changed["laws/wages.py"]
    main.run(ticks=1)
    assert main.state()["treasury"] == 990
    write = main.repository.why("treasury")[-1]
    assert changed["laws/wages.py"].split("\n")[write["line"] - 1].strip() == write["code"] == "world.treasury -= WAGE"
    assert write["file"] == "laws/wages.py"
    assert "laws/wages.py\n" in wc("diff", main.repository.log()[-1]["commit"], "main", "--repo", "repo")
    assert "import laws.wages" in main.source() and main.repository.replay()["ok"]


@pytest.mark.parametrize("form", ["heading", "diff", "beside", "edits"])
@pytest.mark.slow
def test_a_patch_adds_a_file_and_reverting_it_takes_its_rule_away(main, form):
    if form == "heading":
        patch = "# ==> taxes.py <==\n" + TAX
    elif form == "diff":
        patch = "--- /dev/null\n+++ b/taxes.py\n@@ -0,0 +1,9 @@\n" + "".join(f"+{line}\n" for line in TAX.splitlines())
    elif form == "beside":
        Path("taxes.py").write_text(TAX)
        (patch := Path("law.py")).write_text("import taxes\n")
    else:
        Path("town/taxes.py").write_text(TAX)
        Path("town/world.py").write_text(Path("town/world.py").read_text() + "import taxes\n")
        patch = None
    changed = landed(main, patch)
    assert changed["taxes.py"] == TAX and changed["world.py"].endswith("import taxes\n")
    law = main.commit
    main.run(ticks=1)
    assert main.state()["treasury"] == 996
    landed(main, "WAGE = 4")
    main.revert(law).approve()
    main.run(ticks=1)
    assert main.state()["treasury"] == 988
    assert files_of(main).keys() == FILES.keys()
    assert files_of(main)["world.py"] == textwrap.dedent(FILES["world.py"]).strip() + "\n"


def test_an_emptied_file_stays_while_another_is_reached_through_it(main):
    assert revised(main, "del diligent")["plans.py"] == 'AGENDA = "work"\n'


def revised(branch, fragment):
    return Project(with_fragment(branch.source(), fragment)).files


GIT_DIFF = """\
diff --git a/town/bots.py b/town/bots.py
--- a/town/bots.py
+++ b/town/bots.py
@@ -1,1 +1,2 @@
-import plans
+from minds import agenda as plans
+import minds.state
diff --git a/town/minds/__init__.py b/town/minds/__init__.py
new file mode 100644
index 0000000..e69de29
diff --git a/town/plans.py b/town/minds/agenda.py
similarity index 100%
rename from town/plans.py
rename to town/minds/agenda.py
diff --git a/town/minds/state.py b/town/minds/state.py
new file mode 100644
index 0000000..1234567
--- /dev/null
+++ b/town/minds/state.py
@@ -0,0 +1 @@
+MOOD = 1
diff --git a/town/laws/wages.py b/town/laws/pay.py
similarity index 90%
rename from town/laws/wages.py
rename to town/laws/pay.py
--- a/town/laws/wages.py
+++ b/town/laws/pay.py
@@ -3 +3 @@
-WAGE = 3
+WAGE = 5
diff --git a/town/world.py b/town/world.py
--- a/town/world.py
+++ b/town/world.py
@@ -2 +2 @@
-import laws.wages
+import laws.pay
"""


def test_a_git_diff_moves_files_and_adds_empty_ones_and_namesakes(main):
    before, after = files_of(main), Project(trace_diff(main.source(), GIT_DIFF)[0]).files
    assert before.keys() - after.keys() == {"plans.py", "laws/wages.py"}
    assert {path: after[path] for path in after.keys() - before.keys()} == {
        "minds/__init__.py": "",
        "minds/agenda.py": before["plans.py"],
        "minds/state.py": "MOOD = 1\n",
        "laws/pay.py": before["laws/wages.py"].replace("= 3", "= 5"),
    }


@pytest.mark.parametrize("whole", [False, True])
def test_a_module_of_the_project_is_a_patch_to_itself_with_its_own_lines(main, whole):
    wages, rates = Path("town/laws/wages.py"), Path("town/laws/rates.py")
    wages.write_text("from .rates import RATE\n" + wages.read_text().replace("WAGE = 3", "WAGE = RATE\nLIMIT = nope"))
    rates.write_text("\nRATE = 4\n")
    problem = problem_of(main.propose(wages, whole=whole))
    assert (problem["file"], problem["line"], problem["code"]) == (str(wages), 5, "LIMIT = nope")
    wages.write_text(wages.read_text().replace("nope", "9"))
    rates.write_text("\nRATE = 1 // 0\n")
    problem = problem_of(main.propose(wages, whole=whole))
    assert (problem["file"], problem["line"], problem["code"]) == (str(rates), 2, "RATE = 1 // 0")
    rates.write_text("\nRATE = 4\n")
    assert landed(main, wages, whole=whole).keys() == {"laws/wages.py", "laws/rates.py"}


def test_a_problem_in_a_file_beside_the_patch_names_that_file(main):
    Path("law").mkdir()
    Path("law/law.py").write_text("import taxes\n")
    Path("law/taxes.py").write_text("\nRATE = 1 // 0\n")
    problem = problem_of(main.propose(Path("law/law.py")))
    assert (Path(problem["file"]), problem["line"]) == (Path("law/taxes.py"), 2)


def test_a_folder_is_a_whole_patch_whatever_its_main_file_is_called(tmp_path):
    (tmp_path / "main.py").write_text("import rates\n")
    (tmp_path / "rates.py").write_text("RATE = 1\n")
    source = read_world(tmp_path / "main.py")
    (tmp_path / "rates.py").write_text("RATE = 2\n")
    assert read_patch(tmp_path, source, whole=True) == source.replace("1", "2")
    with pytest.raises(worldcode.UsageError, match="is a folder"):
        read_patch(tmp_path, source, whole=False)


def test_the_note_on_edits_names_the_edited_file(main, wc):
    Path("town/plans.py").write_text('AGENDA = "rest"\n')
    wc("run", "--ticks", "1", "--repo", "repo")
    assert "plans.py has edits that main does not use" in wc.err


def test_a_file_may_say_its_version_and_nothing_in_it_escapes_the_policy(tmp_path, main):
    plans = tmp_path / "town/plans.py"
    plans.write_text('__version__ = "1.0"\n__all__: list[str] = ["AGENDA"]\nAGENDA = "work"\n')
    worldcode.init("town", "versioned").close()
    plans.write_text('__all__ = [open("x")]\nAGENDA = "work"\n')
    with pytest.raises(worldcode.WorldError, match=r"plans\.py:1: "):
        worldcode.init("town", "refused")


def test_a_new_namesake_leaves_the_old_definition_alone_and_review_names_its_file(main, wc):
    audit = (
        "from worldcode.lang import rule\ndef total(n):\n    return n\n@rule\ndef audit(world, ctx):\n    total(1)\n"
    )
    proposal = main.propose("# ==> audits.py <==\n" + audit)  # the invariant uses books.total
    assert proposal.status == "pending", proposal.stages
    told = wc("review", proposal.id, "--ticks", "1", "--seeds", "2", "--repo", "repo")
    assert "function total in audits.py" in told and "books.py" not in told


def test_a_name_in_two_files_needs_a_heading(main):
    problem = problem_of(main.propose("\nLIMIT = 5"))
    assert (problem["line"], problem["message"]) == (2, "LIMIT is defined in books.py and in world.py")
    assert list(landed(main, "# ==> books.py <==\nLIMIT = 5\n# ==> laws/wages.py <==\nWAGE = 1")) == [
        "books.py",
        "laws/wages.py",
    ]


def test_a_patch_gets_the_imports_that_its_file_lacks_and_a_deleted_name_leaves_them(main):
    changed = landed(main, "@metric\ndef paid(world):\n    return WAGE + Person().cash\n")
    assert "from laws.wages import WAGE" in changed["world.py"] and "import Person, World" in changed["world.py"]
    main.run(ticks=1)
    assert main.metrics()[-1]["paid"] == 3
    patch = "del WAGE, paid\n\n@action\ndef work(world, ctx):\n    require(world.treasury > 0, 'no money')\n"
    assert "WAGE" not in "".join(landed(main, patch, amend=True).values())


def test_the_gate_sees_across_files(main):
    assert problem_of(main.propose("def total(world):\n    return 1000"))["kind"] == "protected"
    leak = "@view\ndef look(world, ctx):\n    return {'cash': books.total(world)}"
    problem = problem_of(main.propose(leak))
    assert (Path(problem["file"]).name, problem["line"]) == ("books.py (patched)", 11)
    problem = problem_of(main.propose("# a raise\n@action\ndef work(world, ctx):\n    world.treasury -= WAGE"))
    assert (problem["kind"], problem["file"], problem["line"]) == ("invariant", "patch", 4)


def test_a_migration_and_an_intervention_see_the_main_files_imports(main):
    patch = """
        class World(Record):
            people: dict[str, "Person"] = {}
            treasury: int = 1000
            cap: int = 0

        @migration
        def carry(world, old):
            LIMIT = books.LIMIT
            world.cap = LIMIT + laws.wages.WAGE
    """
    assert list(landed(main, textwrap.dedent(patch))) == ["state.py"]
    assert main.state()["cap"] == 5
    assert main.fork("other", intervene="world.cap = books.LIMIT * 10 + LIMIT").state()["cap"] == 21


def test_a_fault_in_an_action_names_its_file(tmp_path, main):
    wages = tmp_path / "town/laws/wages.py"
    wages.write_text(wages.read_text() + "    1 / 0\n")
    with worldcode.init("town", "faulty") as repository:
        repository.branch("main").run(ticks=1)
        assert repository.branch("main").actions()[0]["reason"] == "error at line 11 of laws/wages.py"


def test_hidden_code_stays_hidden_behind_imports(main):
    source = main.source()
    shown = shown_source(source, ["policy"])
    assert "diligent" not in shown and '"work"' not in shown
    assert Project(shown).files.keys() == FILES.keys()
    peek = "from plans import AGENDA as plain\n@view\ndef look(world, ctx):\n    return plain"
    assert HiddenCode(["policy"], source).named_by(peek, source) == ["AGENDA"]
    assert HiddenCode(["policy"], source).named_by("WAGE = 4", source) == []


def test_two_actions_of_one_name_are_refused(tmp_path, main):
    (tmp_path / "town/plans.py").write_text("from worldcode.lang import action\n@action\ndef work(world, ctx): pass\n")
    with pytest.raises(worldcode.WorldError, match=r"town.plans\.py:3: the name work is used in laws/wages\.py too"):
        (tmp_path / "town/bots.py").write_text("import plans\n")
        worldcode.init("town", "twice")
