"""Many records and few agents, so that any cost of an action that grows with the state shows."""

from worldcode.lang import Context, Record, act, action, agents, policy, require, setup

AGENTS = [f"a{number}" for number in range(100)]


class Account(Record):
    cash: int = 100


class World(Record):
    accounts: dict[int, Account] = {}


@setup
def fill(world: World, ctx: Context, records: int = 100) -> None:
    world.accounts = {number: Account() for number in range(records)}


@agents
def clerks(world: World) -> list[str]:
    return list(AGENTS)


@action
def move(world: World, ctx: Context) -> None:
    payer, payee = (world.accounts[ctx.random.randrange(len(world.accounts))] for _ in range(2))
    payer.cash -= 1
    payee.cash += 1
    require(ctx.random.random() < 0.8, "so that some are undone")


@policy
def always(seen: dict, ctx: Context):
    return act("move")
