"""The docs' examples run, and their table of limits is the VM's."""

import re
from pathlib import Path

import worldcode
from harness import EXAMPLES, ROOT
from worldcode_vm.limits import Limits


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_readmes_world_passes_the_gate_and_hides_what_it_says():
    Path("world.py").write_text(block("README.md", "python"))
    assert worldcode.check("world.py", effort=0.05)["ok"]
    with worldcode.init("world.py") as repo:
        assert repo.view("ada") == {"people": {"ada": {"coins": 10}, "ben": {}}}


def test_the_documented_scenario_is_valid():
    Path("scenario.toml").write_text(block("docs/scenarios.md", "toml"))
    Path("world.py").write_bytes((ROOT / "examples/market/world.py").read_bytes())
    with worldcode.init("scenario.toml") as repo:
        assert len(repo.state()["residents"]) == 12


def test_every_limit_is_documented_with_its_default():
    table = (ROOT / "docs/limits.md").read_text(encoding="utf-8").partition("## Fuel")[0]
    documented = {name: int(value.replace(",", "")) for name, value in re.findall(r"\| `(\w+)` \| ([\d,]+) \|", table)}
    assert documented == Limits()._asdict()


def test_every_link_leads_somewhere_and_the_readme_reaches_every_page_and_example():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")) for page in pages}
    assert [(page.name, link) for page in pages for link in links[page] if not (page.parent / link).exists()] == []
    assert {f"docs/{page.name}" for page in pages[1:]} <= set(links[pages[0]])
    readme = pages[0].read_text(encoding="utf-8")
    assert [found.parent.name for found in EXAMPLES.glob("*/world.py") if f"`{found.parent.name}`" not in readme] == []


def test_the_reference_names_every_command(cli):
    commands = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert len(commands) > 30 and [name for name in commands if not re.search(f"`{name}[ `]", reference)] == []
