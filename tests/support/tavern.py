"""The fixture that starts worlds/tavern.py, for tests of the game master."""

import itertools
import textwrap

import pytest

import worldcode
from support.harness import ROOT


@pytest.fixture
def tavern(tmp_path):
    """Gives the main branch of a tavern, with `more` applied as a patch is. A `server` is the model called "wise"."""
    from worldcode.patches.fragments import apply_fragment  # LibCST is slow to import, and most tests do without it

    repositories = []
    numbers = itertools.count()

    def tavern(scenario="", more="", server=None, **params):
        folder = tmp_path / f"tavern-{next(numbers)}"
        folder.mkdir()
        source = (ROOT / "tests/support/worlds/tavern.py").read_text()
        (folder / "world.py").write_text(apply_fragment(source, more) if more else source)
        model = f'[models.wise]\nname = "scripted"\nbase_url = "{server.url}"\nretries = 0' if server else ""
        (folder / "scenario.toml").write_text(f"patches.effort = 0.01\n{textwrap.dedent(scenario)}\n{model}")
        repositories.append(worldcode.init(folder / "scenario.toml", folder / ".worldcode", params=params))
        return repositories[-1].branch("main")

    yield tavern
    for repository in repositories:
        repository.close()
