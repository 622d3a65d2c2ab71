"""A small research community: a funding council, a journal, its referees and its record."""

from typing import Annotated, Literal

from worldcode.lang import (
    Agent,  # noqa: F401  (patches use it)
    Field,
    Record,
    act,
    action,
    agents,
    example,
    invariant,
    metric,
    policy,
    require,
    rule,
    setup,
    view,
)

LABS = {"ada": "north", "bo": "north", "cy": "south", "di": "south", "ed": "east", "flo": "east", "gus": "west"}
TOTAL_MONEY = 340
PANEL = 2
MAX_LOAD = 2
FEE = 6
HONORARIUM = 2
BENCH_COST = 5
GRANT_TERM = 6
REVIEW_TERM = 6


class Scientist(Record):
    lab: str
    funds: Annotated[int, Field(ge=0)] = 20
    results: Annotated[int, Field(ge=0)] = 1
    load: Annotated[int, Field(ge=0)] = 0
    citations: Annotated[int, Field(ge=0)] = 0


class Grant(Record):
    left: Annotated[int, Field(ge=0)]
    ends: int


class Paper(Record):
    author: str
    submitted: int
    escrow: Annotated[int, Field(ge=0)] = 0
    cites: int | None = None
    status: Literal["review", "published", "rejected", "retracted"] = "review"
    referees: list[str] = []
    reports: dict[str, bool] = {}
    doubts: set[str] = set()


class World(Record):
    people: dict[str, Scientist] = {}
    grants: dict[str, Grant] = {}
    papers: dict[int, Paper] = {}
    council: Annotated[int, Field(ge=0)] = 200
    journal: Annotated[int, Field(ge=0)] = 0
    editor: str = "gus"
    next_paper: int = 1


@setup
def found(world, ctx):
    for name, lab in LABS.items():
        world.people[name] = Scientist(lab=lab)


@agents
def members(world):
    return list(world.people)


def find(world, paper, status):
    require(paper in world.papers, "There is no such paper.")
    require(world.papers[paper].status == status, f"That paper's status is not '{status}'.")
    return world.papers[paper]


def close(world, p, status):
    """End a review: release late referees, and give the journal what is left of the fee."""
    for name in p.referees:
        if name not in p.reports:
            world.people[name].load -= 1
    world.journal += p.escrow
    p.escrow = 0
    p.status = status
    if status == "published" and p.cites is not None:
        world.people[world.papers[p.cites].author].citations += 1


def strike(world, p):
    """Retract a published paper. The citation that it gave no longer counts."""
    p.status = "retracted"
    if p.cites is not None:
        world.people[world.papers[p.cites].author].citations -= 1


@action
def seek_grant(world, ctx, amount: Annotated[int, Field(ge=5, le=40)]):
    """Draw a grant from the council. What is unspent at the end of its term goes back."""
    require(ctx.actor not in world.grants, "You already hold a grant.")
    require(world.council >= amount, "The council cannot afford it.")
    world.council -= amount
    world.grants[ctx.actor] = Grant(left=amount, ends=ctx.tick + GRANT_TERM)


@action
def experiment(world, ctx):
    """Spend grant money on bench time, and gain a result."""
    grant = world.grants.get(ctx.actor)
    require(grant is not None and grant.left >= BENCH_COST, "You need grant money.")
    grant.left -= BENCH_COST
    world.people[ctx.actor].funds += 2
    world.council += BENCH_COST - 2
    world.people[ctx.actor].results += 1


@action
def submit(world, ctx, cites: int | None = None):
    """Write up a result and pay the fee. You may cite one published paper."""
    me = world.people[ctx.actor]
    require(me.results >= 1 and me.funds >= FEE, "You need a result and the fee.")
    if cites is not None:
        find(world, cites, "published")
    me.results -= 1
    me.funds -= FEE
    world.papers[world.next_paper] = Paper(author=ctx.actor, submitted=ctx.tick, escrow=FEE, cites=cites)
    world.next_paper += 1


@action
def volunteer(world, ctx, paper: int):
    """Join the panel of a paper from another lab."""
    p = find(world, paper, "review")
    me = world.people[ctx.actor]
    require(me.lab != world.people[p.author].lab, "You have a conflict of interest.")
    require(ctx.actor not in p.referees and len(p.referees) < PANEL, "There is no seat for you.")
    require(me.load < MAX_LOAD, "You owe too many reports.")
    p.referees.append(ctx.actor)
    me.load += 1


@action
def report(world, ctx, paper: int, accept: bool):
    """File your report, and collect the honorarium."""
    p = find(world, paper, "review")
    require(ctx.actor in p.referees and ctx.actor not in p.reports, "You owe no report on it.")
    p.reports[ctx.actor] = accept
    p.escrow -= HONORARIUM
    world.people[ctx.actor].funds += HONORARIUM
    world.people[ctx.actor].load -= 1


@action
def decide(world, ctx, paper: int, publish: bool):
    """As editor, reject a paper, or publish one that has a full panel's reports and a supporter."""
    require(ctx.actor == world.editor, "Only the editor decides.")
    p = find(world, paper, "review")
    if publish:
        require(len(p.reports) == PANEL and any(p.reports.values()), "The reports do not allow it.")
    close(world, p, "published" if publish else "rejected")


@action
def doubt(world, ctx, paper: int):
    """Question a published paper. It is retracted by its author's doubt, or by any three."""
    p = find(world, paper, "published")
    require(ctx.actor not in p.doubts, "You have already said so.")
    p.doubts.add(ctx.actor)
    if ctx.actor == p.author or len(p.doubts) >= 3:
        strike(world, p)


@rule
def expire_grants(world, ctx):
    for name in list(world.grants):
        if ctx.tick >= world.grants[name].ends:
            world.council += world.grants.pop(name).left


@rule
def lapse_reviews(world, ctx):
    for p in world.papers.values():
        if p.status == "review" and ctx.tick >= p.submitted + REVIEW_TERM:
            close(world, p, "rejected")


@rule(every=10)
def rotate_editor(world, ctx):
    names = list(world.people)
    world.editor = names[(names.index(world.editor) + 1) % len(names)]


@view
def desk(world, ctx):
    papers = [
        {
            "id": i,
            "lab": world.people[p.author].lab,
            "status": p.status,
            "seats": PANEL - len(p.referees),
            "mine": ctx.actor in p.referees,
            "filed": ctx.actor in p.reports,
            "verdicts": list(p.reports.values()),
        }
        for i, p in world.papers.items()
        if p.status in ("review", "published")
    ]
    return {
        "me": world.people[ctx.actor],
        "grant": world.grants.get(ctx.actor),
        "editor": world.editor,
        "papers": papers,
    }


@policy
def scholar(seen, ctx):
    me = seen["me"]
    published = [p["id"] for p in seen["papers"] if p["status"] == "published"]
    for p in seen["papers"]:
        if p["status"] != "review":
            continue
        if seen["editor"] == ctx.actor and len(p["verdicts"]) == PANEL:
            return act("decide", paper=p["id"], publish=any(p["verdicts"]))
        if p["mine"] and not p["filed"]:
            return act("report", paper=p["id"], accept=ctx.random.random() < 0.7)
        if p["seats"] > 0 and not p["mine"] and p["lab"] != me["lab"] and ctx.random.random() < 0.5:
            return act("volunteer", paper=p["id"])
    if published and ctx.random.random() < 0.15:
        return act("doubt", paper=ctx.random.choice(published))
    if me["results"] and me["funds"] >= FEE and ctx.random.random() < 0.3:
        return act("submit", cites=ctx.random.choice(published) if published else None)
    return act("experiment") if seen["grant"] else act("seek_grant", amount=15)


@invariant
def money_is_conserved(world):
    held = sum(s.funds for s in world.people.values()) + sum(g.left for g in world.grants.values())
    return held + sum(p.escrow for p in world.papers.values()) + world.council + world.journal == TOTAL_MONEY


@invariant
def panels_are_independent(world):
    return all(
        len(set(p.referees)) == len(p.referees) <= PANEL
        and all(r in p.referees for r in p.reports)
        and all(world.people[r].lab != world.people[p.author].lab for r in p.referees)
        for p in world.papers.values()
    )


@invariant
def the_record_is_peer_reviewed(world):
    return all(
        len(p.reports) == PANEL and any(p.reports.values()) for p in world.papers.values() if p.status == "published"
    )


@invariant
def loads_are_reports_owed(world):
    owed = [r for p in world.papers.values() if p.status == "review" for r in p.referees if r not in p.reports]
    return all(s.load == owed.count(name) <= MAX_LOAD for name, s in world.people.items())


@invariant
def citations_match_the_record(world):
    cited = [
        world.papers[p.cites].author for p in world.papers.values() if p.status == "published" and p.cites is not None
    ]
    return all(s.citations == cited.count(name) for name, s in world.people.items())


@metric
def published_papers(world):
    return sum(1 for p in world.papers.values() if p.status == "published")


@example
def a_paper_is_reviewed_and_published(sim):
    assert sim.act("ada", "submit").ok
    assert not sim.act("bo", "volunteer", paper=1).ok
    for name in ("cy", "ed"):
        assert sim.act(name, "volunteer", paper=1).ok
        assert sim.act(name, "report", paper=1, accept=True).ok
    assert sim.act("gus", "decide", paper=1, publish=True).ok and sim.world.papers[1].status == "published"
