class World(Record):
    farms: dict[str, Farm] = {}
    reservoir: Count = 200
    received: Count = 200
    spent: Count = 0
    treasury: Count = 100
    fine_rate: Annotated[int, Field(ge=1, le=10)] = 3
    leases: dict[int, Lease] = {}
    next_lease: int = 1
    board: list[str] = []
    ballots: dict[str, str] = {}
    last_chair: str | None = None


@rule(every=SEASON)
def election(world, ctx):
    tally = dict.fromkeys(world.farms, 0)
    for voter, candidate in world.ballots.items():
        tally[candidate] += world.farms[voter].shares
    world.last_chair = world.board[0]
    eligible = [n for n in tally if n != world.last_chair]
    world.board = sorted(eligible, key=lambda n: (-tally[n], n not in world.board, n))[:SEATS]
    world.ballots = {}
