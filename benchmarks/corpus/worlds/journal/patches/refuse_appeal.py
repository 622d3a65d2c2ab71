class Paper(Record):
    author: str
    submitted: int
    escrow: Annotated[int, Field(ge=0)] = 0
    cites: int | None = None
    status: Literal["review", "published", "rejected", "retracted"] = "review"
    referees: list[str] = []
    reports: dict[str, bool] = {}
    doubts: set[str] = set()
    appealed: bool = False


@action
def appeal(world, ctx, paper: int):
    """Pay the fee again to reopen your rejected paper, once, before the same panel."""
    p = find(world, paper, "rejected")
    me = world.people[ctx.actor]
    require(p.author == ctx.actor and not p.appealed, "You cannot appeal it.")
    require(me.funds >= FEE, "You need the fee.")
    require(all(world.people[r].load < MAX_LOAD for r in p.referees), "The panel is busy.")
    me.funds -= FEE
    p.escrow += FEE
    for name in p.reports:
        world.people[name].load += 1
    p.reports = {}
    p.appealed = True
    p.submitted = ctx.tick
    p.status = "review"
