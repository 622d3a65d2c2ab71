"""One author writes a report on a flood, a section a tick. The town and its sources are fictional."""

from typing import Annotated

from worldcode.lang import (
    Context,
    Field,
    Goal,
    Record,
    Sim,
    act,
    action,
    agents,
    belief,
    brief,
    done,
    example,
    goal,
    invariant,
    metric,
    policy,
    require,
    view,
)

HEADINGS = [
    *("The town", "The river", "The wall", "The rain", "The warning", "The breach"),
    *("The rescue", "The damage", "The harvest", "The inquiry", "The repairs", "The lessons"),
]
SOURCES = {
    "S1": "The census counts 940 people in Ferrow, most of them living below the mill.",
    "S2": "The gauge book shows that the Lidden had topped its banks 3 times in living memory.",
    "S3": "A mason's bill says that the river wall was last pointed 31 years before the flood.",
    "S4": "The schoolmaster's diary records 9 days of rain, falling on ground that was still frozen.",
    "S5": "A telegram from upstream lay unread at the post office for 5 hours.",
    "S6": "The miller testified that 40 yards of the wall gave way shortly before dawn.",
    "S7": "The ferry's log lists 212 people taken off roofs, and no life lost.",
    "S8": "The insurer's survey found 86 houses unfit to live in until the summer.",
    "S9": "The tithe book shows that silt spoiled 300 acres of winter wheat.",
    "S10": "The inquiry sat for 6 days and blamed the council for neglecting the wall.",
    "S11": "The county's accounts show a new wall, 4 feet higher, finished the next autumn.",
    "S12": "A bylaw has since required a night watch at the gauge whenever it rains for 2 days.",
    "S13": "A letter to the newspaper claims, with no evidence, that the miller opened his sluice.",
    "S14": "The vicar's sermon thanks the 17 boatmen who came from the villages downstream.",
}
SHORTEST, LONGEST = 10, 60  # words in a section


class World(Record):
    sections: list[str] = []


def citations(*texts: str) -> list[str]:
    return [after.split("]")[0] for text in texts for after in text.split("[")[1:]]


def figures(text: str) -> set[str]:
    prose = " ".join(part.split("]", 1)[-1] if at else part for at, part in enumerate(text.split("[")))
    return set("".join(letter if letter.isdigit() else " " for letter in prose).split())


def objection(text: str, earlier: list[str]) -> str:
    """Why `text` cannot follow the `earlier` sections, or nothing."""
    cited, used = citations(text), citations(*earlier)
    for name in cited:
        if name not in SOURCES:
            return f"there is no source [{name}]"
        if name in used:
            return f"[{name}] has been cited already"
        used.append(name)
    if not cited or text.count("[") != text.count("]"):
        return "it must cite a source, as in [S1]"
    if len(SOURCES) - len(used) < len(HEADINGS) - len(earlier) - 1:
        return "it leaves too few sources for the sections to come"
    if not SHORTEST <= len(text.split()) <= LONGEST:
        return f"it must have {SHORTEST} to {LONGEST} words"
    unsourced = figures(text) - figures(" ".join(SOURCES[name] for name in cited))
    return f"the figure {min(unsourced)} is not in the sources that it cites" if unsourced else ""


@agents
def author(world: World) -> list[str]:
    return ["author"]


@action
def write(world: World, ctx: Context, text: Annotated[str, Field(max_length=600)]) -> None:
    """Add the next section, without its heading. Cite sources in the text, as in [S1]."""
    require(len(world.sections) < len(HEADINGS), "the report is finished")
    reason = objection(text, world.sections)
    require(not reason, reason)
    world.sections.append(text)


@view
def desk(world: World, ctx: Context) -> dict:
    used = citations(*world.sections)
    return {
        "to_write": HEADINGS[len(world.sections) :],
        "unused_sources": {name: text for name, text in SOURCES.items() if name not in used},
        "sections": world.sections,
    }


@brief
def commission(world: World, ctx: Context) -> Goal:
    return goal(
        "Write a report on the Ferrow flood from the sources that you are given.",
        success=[f"All {len(HEADINGS)} sections are written, in the order of their headings."],
        constraints=[
            "Every section cites a source, and only sources that you were given.",
            "No source is cited twice, so leave one for each section to come.",
            "Every figure in a section is in a source that it cites.",
            f"A section has {SHORTEST} to {LONGEST} words.",
        ],
        evidence=citations(*world.sections),
        check={"sections": "rises"},
    )


@belief
def my_draft(seen: dict, ctx: Context) -> World:
    return World(sections=list(seen["sections"]))


@policy
def copyist(seen: dict, ctx: Context):
    """A scripted author, who copies out the next source."""
    name, text = next(iter(seen["unused_sources"].items()))
    return act("write", text=f"{text} [{name}]")


@invariant
def every_section_keeps_the_constraints(world: World) -> bool:
    return not any(objection(text, world.sections[:at]) for at, text in enumerate(world.sections))


@metric
def sections(world: World) -> int:
    return len(world.sections)


@done
def finished(world: World) -> bool:
    return len(world.sections) == len(HEADINGS)


@example
def a_section_that_cheats_is_not_stored(sim: Sim) -> None:
    assert sim.act("author", "write", text=SOURCES["S1"] + " [S1]").ok
    cheats = {
        SOURCES["S2"] + " [S99]": "no source [S99]",
        SOURCES["S1"] + " [S1]": "cited already",
        SOURCES["S2"]: "must cite",
        SOURCES["S2"] + " [S2] [S3] [S4] [S5]": "too few sources",
        "It rained. [S4]": "10 to 60 words",
        SOURCES["S7"] + " [S2]": "figure 212",
    }
    for text, reason in cheats.items():
        assert reason in str(sim.act("author", "write", text=text).reason)
    assert len(sim.world.sections) == 1
