"""Worlds as environments, judged by Gymnasium's and PettingZoo's own checks."""

import copy
import json

import pytest

import worldcode
from worldcode.lang import act

gymnasium = pytest.importorskip("gymnasium", reason="needs the extra rl")
pettingzoo = pytest.importorskip("pettingzoo.test", reason="needs the extra rl")
conversions = pytest.importorskip("pettingzoo.utils.conversions")
checker = pytest.importorskip("gymnasium.utils.env_checker")
spaces, same = gymnasium.spaces, checker.data_equivalence
pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|symmetric|not having a spec|not all possible_agents)")


def paid(expression):
    return f"@reward\ndef earned(world, ctx): return {expression}\n"


CASH = paid("world.residents[ctx.actor].cash")
WARREN = """
class World(Record):
    ages: dict[str, Annotated[int, Field(ge=0, le=9)]] = {"a": 0, "b": 1}
    born: int = 0
@agents
def rabbits(world): return list(world.ages)
def grown(world, ctx): return world.ages[ctx.actor] >= 1
@action(when=grown)
def breed(world, ctx, twins: bool, name: Literal["x", "y"] | None):
    world.born += 1
    world.ages[f"kit{world.born}"] = 0
@rule
def age(world, ctx): world.ages = {name: age + 1 for name, age in world.ages.items() if age < 2}
@view
def look(world, ctx): return world.ages
""" + paid("world.ages[ctx.actor]")
EVERYTHING = """
Small = Annotated[int, Field(gt=-3, lt=3)]
class Tree(Record):
    twigs: "list[Tree]" = []
class Bag(Record):
    flag: bool = False
    small: Small = 0
    fives: Annotated[int, Field(ge=1, le=20, multiple_of=5)] = 5
    big: Annotated[int, Field(ge=0)] = 0
    share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    word: Annotated[str, Field(min_length=1, max_length=5)] = "é"
    mood: Literal["up", 1, True] | None = None
    maybe: float | None = None
    pair: tuple[Small, str] = (0, "")
    two: Annotated[list[Small], Field(min_length=2, max_length=2)] = [0, 0]
    some: set[Small] = set()
    table: dict[int, list[bool]] = {-1: []}
class Holder(Record):
    bag: Bag = Bag()
    mixed: int | str = 0
    tree: Tree = Tree([Tree()])
    pin: Secret[int] = 7
class World(Record):
    holders: dict[str, Holder] = {"a": Holder(), "b": Holder(pin=4242)}
@agents
def who(world): return list(world.holders)
@action
def put(world, ctx, bag: Bag, to: Agent): world.holders[to].bag = bag
@view
def look(world, ctx): return {"all": world.holders, "me": world.holders[ctx.actor], "b": world.holders["b"]}
""" + paid(0)


@pytest.mark.parametrize(
    ("example", "source", "options"),
    [
        ("taxi", None, {}),
        ("cliff", None, {}),
        ("market", CASH, {}),
        ("town", paid("world.ledger.balance(ctx.actor) / 100"), {}),
        ("chapter", paid("len(world.sections)"), {}),
        ("foundry", paid("ctx.tick"), {"observations": "json", "params": {"inventors": 3, "size": 4}}),
        (None, WARREN, {}),
        (None, EVERYTHING, {}),
    ],
    ids=["taxi", "cliff", "market", "town", "chapter", "foundry", "warren", "everything"],
)
@pytest.mark.slow
def test_the_libraries_own_checks_pass(world, example, source, options):
    source = example if source is None else world(source, example)
    with worldcode.parallel_env(source, ticks=8, **options) as env:
        for at, agent in enumerate(env.possible_agents):
            env.action_space(agent).seed(at)
        pettingzoo.parallel_api_test(env, 10)
    pettingzoo.parallel_seed_test(lambda: worldcode.parallel_env(source, ticks=8, **options), 10)
    with worldcode.gym_env(source, ticks=8, **options) as env:
        checker.check_env(env)


@pytest.mark.filterwarnings("ignore:.*:UserWarning:pettingzoo")
@pytest.mark.parametrize("source", [None, EVERYTHING], ids=["taxi", "everything"])
def test_an_environment_passes_as_turn_based_too(world, source):
    with worldcode.parallel_env(world(source) if source else "taxi", ticks=4) as env:
        assert list(env.action_spaces) == list(env.observation_spaces) == env.possible_agents
        pettingzoo.api_test(conversions.parallel_to_aec(env), 10)
        assert env.render() is None


def test_spaces_follow_declared_types_hide_secrets_and_carry_values_both_ways(world):
    with worldcode.gym_env(world(EVERYTHING), "a") as env, worldcode.gym_env(world(EVERYTHING)) as other:
        bag = env.observation_space["me"]["bag"]
        assert spaces.flatdim(env.observation_space["me"]["mixed"]) == 4_096
        assert bag == env.action_space["args"]["put"]["bag"] and bag["small"] == spaces.Discrete(5, start=-2)
        assert (bag["fives"].n, bag["mood"].n, bag["big"].low[0], bag["word"].max_length) == (4, 4, 0, 5)
        seen = env.reset(seed=0)[0]
        assert seen["me"]["pin"] == [7] and seen["b"]["pin"]["present"] == 0 and "4242" not in repr(seen)
        other.reset(seed=0)
        bag.seed(0)
        for _ in range(30):
            sample = bag.sample()
            sample["some"], sample["table"] = tuple(sorted(set(sample["some"]))), tuple(sample["table"][:1])
            sample["maybe"]["value"] *= sample["maybe"]["present"]
            seen, *_, info = env.step({"action": 0, "args": {"put": {"bag": sample, "to": 0}}})
            assert info["outcomes"][0]["status"] == "ok" and seen in env.observation_space
            assert seen["me"]["bag"]["pair"] == sample["pair"]
            back = {"action": 0, "args": {"put": {"bag": seen["me"]["bag"], "to": 0}}}
            assert other.step(back)[4]["outcomes"] == info["outcomes"]


@pytest.mark.parametrize("observations", ["typed", "json"])
def test_spaces_can_be_batched_and_are_flat_only_if_that_is_small(world, observations):
    source = world(CASH.replace("cash", "bread") + "@action\ndef owe(world, ctx, n: int, x: float): pass", "market")
    batch = gymnasium.vector.SyncVectorEnv([lambda: worldcode.gym_env(source, observations=observations)] * 2)
    batch.reset(seed=0)
    assert batch.step(batch.action_space.sample())[0] in batch.observation_space
    space = batch.single_observation_space
    assert spaces.flatdim(space) == 25 if observations == "typed" else not space.is_np_flattenable
    batch.close()


def test_agents_are_born_and_die_and_the_mask_follows_what_is_offered(world):
    with worldcode.parallel_env(world(WARREN), ticks=3) as env:
        infos = env.reset(seed=0)[1]
        assert env.action_space("a") == spaces.Discrete(7) and env.choices[1] == act("breed", twins=False, name="x")
        assert [list(infos[agent]["action_mask"]) for agent in "ab"] == [[0] * 6 + [1], [1] * 7]
        _, rewards, _, _, infos = env.step({"a": 0, "b": 0})
        assert infos["a"]["outcomes"][0]["reason"] == "breed is not available now"
        assert rewards == {"a": 1, "b": 2, "kit1": 1} and env.agents == env.possible_agents == ["a", "b", "kit1"]
        _, rewards, ended, _, infos = env.step({"a": 0})
        assert ended == {"a": False, "b": True, "kit1": False, "kit2": False} and "line" in infos["b"]["no_reward"]
        _, _, ended, cut, _ = env.step({})
        assert ended == {"a": True, "kit1": True, "kit2": False} and cut == {"a": False, "kit1": False, "kit2": True}
        with pytest.raises(worldcode.UsageError, match="reset"):
            env.step({})


def test_an_episode_is_the_history_that_a_run_makes_and_a_clone_goes_its_own_way(world):
    source, deeds = world(CASH, "market"), [act("pay", to="r1", amount=500), act("buy", loaves=2), None, act("work")]
    with worldcode.gym_env(source, "r0", record="episodes", observations="json") as env:
        env.reset(seed=1)
        env.reset(seed=3)
        assert env.step(deeds[0])[4]["outcomes"][0]["reason"] == "not enough cash"
        twin, rebel = env.clone(), copy.deepcopy(env)
        rebel.step(act("pay", to="r1", amount=90))
        steps = [env.step(deed) for deed in deeds[1:]]
        assert env.branch == "episode-2" and twin.branch is None and rebel.step(None)[1] == 10
    assert same(steps, [twin.step(deed) for deed in deeds[1:]])  # it outlives the one that it came from
    with worldcode.init(source, "run", seed=3) as run, worldcode.open("episodes") as recorded:
        lines = [{"tick": at + 1, "agent": "r0", "action": d.name, "args": d.args} for at, d in enumerate(deeds) if d]
        main, episode = run.branch(), recorded.branch("episode-2")
        main.run(2, actions=lines[:2], others="minds")
        assert main.commit == recorded.resolve("episode-2@2")
        assert episode.replay().ok and episode.view("r0") == json.loads(steps[-1][0])
    twin.close()
    rebel.close()


def test_a_clone_has_the_policies_memories_and_the_later_seeds(world):
    counting = """
@policy
def get_by(seen, ctx):
    ctx.memory["n"] = ctx.memory.get("n", 0) + 1
    return act("pay", to="r0", amount=ctx.memory["n"])
"""
    path = world(CASH + counting, "market")
    path.write_text(path.read_text().replace("@policy\ndef get_by(seen: dict", "def unused(seen: dict"))
    with worldcode.parallel_env(path, agents=["r0"]) as env:
        env.reset(seed=0)
        assert env.step({})[1] == {"r0": 104}
        with env.clone() as twin:
            assert twin.step({})[1] == env.step({})[1] == {"r0": 112}
    with worldcode.gym_env("taxi") as env:
        env.reset(seed=0)
        with env.clone() as twin:
            starts = [env.reset()[0] for _ in range(5)]
            assert starts == [twin.reset()[0] for _ in range(5)] and len(set(starts)) > 1


def test_misuse_and_misfits_are_named(world):
    with pytest.raises(worldcode.UsageError, match="no @reward"):
        worldcode.gym_env("market")
    with pytest.raises(worldcode.UsageError, match="agents are r0, r1"):
        worldcode.gym_env(world(CASH, "market"), "zed")
    prying = world(paid('world.residents["r1"].cash'), "market")
    with worldcode.gym_env(prying) as env, pytest.raises(worldcode.WorldError, match=r"secret residents\.r1\.cash"):
        env.reset()
    growing = world(WARREN.replace("return world.ages\n", 'return {"ages": dict(world.ages)}\n'))
    with worldcode.gym_env(growing, "b") as env, worldcode.gym_env(growing, "b", observations="json") as text:
        env.reset()
        for bad in (7, -1, 0.5, "breed", {"action": 0}):
            with pytest.raises(worldcode.UsageError, match=r"the action of b is .* from 0 to 6"):
                env.step(bad)
        with pytest.raises(worldcode.WorldError, match=r'view of b does not fit its space: ages is(.|\n)*"json"'):
            env.step(0)
        text.reset()
        assert json.loads(text.step(0)[0]) == {"ages": {"a": 1, "b": 2, "kit1": 1}}
