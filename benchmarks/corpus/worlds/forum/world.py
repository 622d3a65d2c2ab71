"""A forum with a fixed stock of reputation, elected moderators, bans, and appeals heard by juries."""

from typing import Annotated, Literal

from worldcode.lang import (
    Agent,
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

NAMES = ["ada", "bert", "cleo", "dev", "eli", "fay", "gus"]
SUPPLY = 100
SEATS = 2
BOND = 4
BAN_TICKS = 6


class Member(Record):
    rep: Annotated[int, Field(ge=0)] = 10
    banned_until: int = 0
    backs: str | None = None


class Post(Record):
    author: str
    tick: int
    likes: set[str] = set()
    flags: set[str] = set()
    removed_by: str | None = None
    appealed: bool = False


class Case(Record):
    appellant: str
    moderator: str
    bond: Annotated[int, Field(ge=0)]
    due: int
    jury: list[str] = []
    votes: dict[str, bool] = {}


class World(Record):
    members: dict[str, Member] = {}
    mods: list[str] = []
    posts: dict[int, Post] = {}
    cases: dict[int, Case] = {}
    pool: Annotated[int, Field(ge=0)] = 30
    next_post: int = 1


@setup
def found(world, ctx):
    world.members = {name: Member() for name in NAMES}
    world.mods = ["ada", "bert"]


@agents
def everyone(world) -> list[str]:
    return list(world.members)


def active(world, name):
    return world.members[name].banned_until == 0


def reward(world, name, amount):
    paid = min(amount, world.pool)
    world.pool -= paid
    world.members[name].rep += paid


def fine(world, name, amount):
    taken = min(amount, world.members[name].rep)
    world.members[name].rep -= taken
    world.pool += taken


def ban(world, ctx, name):
    world.members[name].banned_until = ctx.tick + BAN_TICKS
    if name in world.mods:
        world.mods.remove(name)


def live_post(world, ctx, post):
    require(active(world, ctx.actor), "you are banned")
    require(post in world.posts, "no such post")
    p = world.posts[post]
    require(p.removed_by is None, "that post was removed")
    require(p.author != ctx.actor, "that is your own post")
    return p


def draw_jury(world, ctx, appellant, moderator):
    able = [n for n in world.members if active(world, n) and n not in (appellant, moderator)]
    return ctx.random.sample(able, min(3, len(able)))


def settle(world, ctx, post):
    case = world.cases.pop(post)
    if 2 * sum(case.votes.values()) > len(case.votes):
        world.members[case.appellant].rep += case.bond
        world.members[case.appellant].banned_until = 0
        world.posts[post].removed_by = None
        world.posts[post].flags = set()
        fine(world, case.moderator, 2)
    else:
        world.pool += case.bond


@action
def write(world, ctx):
    """Publish a post."""
    require(active(world, ctx.actor), "you are banned")
    world.posts[world.next_post] = Post(author=ctx.actor, tick=ctx.tick)
    world.next_post += 1


@action
def like(world, ctx, post: int):
    """Like a post; its author earns reputation from the pool."""
    p = live_post(world, ctx, post)
    require(ctx.actor not in p.likes, "already liked")
    p.likes.add(ctx.actor)
    reward(world, p.author, 2)


@action
def flag(world, ctx, post: int):
    """Report a post to the moderators."""
    live_post(world, ctx, post).flags.add(ctx.actor)


@action
def remove(world, ctx, post: int, sanction: Literal["fine", "ban"]):
    """As a moderator, remove a flagged post and punish its author."""
    require(ctx.actor in world.mods, "moderators only")
    p = live_post(world, ctx, post)
    require(len(p.flags) > 0, "nobody flagged it")
    p.removed_by = ctx.actor
    if sanction == "ban":
        ban(world, ctx, p.author)
    else:
        fine(world, p.author, 5)


@action
def appeal(world, ctx, post: int):
    """Put up a bond and take the removal of your post to a jury."""
    require(post in world.posts, "no such post")
    p = world.posts[post]
    require(p.author == ctx.actor and p.removed_by is not None, "nothing to appeal")
    require(not p.appealed, "one appeal a post")
    require(world.members[ctx.actor].rep >= BOND, "you cannot cover the bond")
    world.members[ctx.actor].rep -= BOND
    p.appealed = True
    jury = draw_jury(world, ctx, ctx.actor, p.removed_by)
    world.cases[post] = Case(appellant=ctx.actor, moderator=p.removed_by, bond=BOND, due=ctx.tick + 3, jury=jury)


@action
def judge(world, ctx, post: int, overturn: bool):
    """As a juror, vote on an appeal."""
    require(post in world.cases and ctx.actor in world.cases[post].jury, "you are not on that jury")
    world.cases[post].votes[ctx.actor] = overturn


@action
def back(world, ctx, who: Agent):
    """Back a member in the moderator elections."""
    require(active(world, ctx.actor), "you are banned")
    world.members[ctx.actor].backs = who


@rule
def verdicts(world, ctx):
    for post in list(world.cases):
        if ctx.tick >= world.cases[post].due:
            settle(world, ctx, post)


@rule
def lift_bans(world, ctx):
    for m in world.members.values():
        if m.banned_until <= ctx.tick:
            m.banned_until = 0


@rule
def archive(world, ctx):
    for post in list(world.posts):
        if ctx.tick - world.posts[post].tick >= 10 and post not in world.cases:
            del world.posts[post]


@rule(every=8)
def election(world, ctx):
    backed = [m.backs for m in world.members.values()]
    able = [n for n in world.members if active(world, n)]
    world.mods = sorted(able, key=lambda n: (-backed.count(n), -world.members[n].rep, n))[:SEATS]


@view
def front_page(world, ctx):
    return {
        "me": ctx.actor,
        "members": world.members,
        "mods": world.mods,
        "posts": [{"id": i, "post": p} for i, p in world.posts.items()],
        "summons": [i for i, c in world.cases.items() if ctx.actor in c.jury and ctx.actor not in c.votes],
    }


@policy
def regular(seen, ctx):
    if seen["summons"]:
        return act("judge", post=seen["summons"][0], overturn=ctx.random.random() < 0.5)
    for row in seen["posts"]:
        p = row["post"]
        if p["author"] == seen["me"]:
            if p["removed_by"] and not p["appealed"]:
                return act("appeal", post=row["id"])
        elif seen["me"] in seen["mods"] and p["flags"] and not p["removed_by"]:
            return act("remove", post=row["id"], sanction=ctx.random.choice(["fine", "ban"]))
    roll = ctx.random.random()
    if roll < 0.3 or not seen["posts"]:
        return act("write")
    if roll < 0.4:
        return act("back", who=ctx.random.choice(NAMES))
    return act("like" if roll < 0.85 else "flag", post=ctx.random.choice(seen["posts"])["id"])


@invariant
def reputation_conserved(world) -> bool:
    return world.pool + sum(m.rep for m in world.members.values()) + sum(c.bond for c in world.cases.values()) == SUPPLY


@invariant
def moderators_in_good_standing(world) -> bool:
    return len(set(world.mods)) == len(world.mods) <= SEATS and all(
        world.members[n].banned_until == 0 for n in world.mods
    )


@invariant
def juries_fair(world) -> bool:
    return all(
        c.appellant not in c.jury
        and c.moderator not in c.jury
        and len(set(c.jury)) == len(c.jury)
        and all(v in c.jury for v in c.votes)
        for c in world.cases.values()
    )


@invariant
def cases_concern_removed_posts(world) -> bool:
    return all(i in world.posts and world.posts[i].removed_by is not None for i in world.cases)


@metric
def banned(world):
    return sum(1 for m in world.members.values() if m.banned_until > 0)


@example
def a_like_pays(sim):
    assert sim.act("cleo", "write").ok and sim.act("dev", "like", post=1).ok
    assert sim.world.members["cleo"].rep == 12
