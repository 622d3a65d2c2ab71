"""Puts together the acts of one tick. Each is tried first, since most of what matters lies past an action's checks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from worldcode_vm.state import journal
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.shapes import Scalar

from ....protocol import inputs
from ....protocol.inputs import ATTEMPT, LONGEST_ATTEMPT, Act
from ...actions import Turns
from ...definitions import Definition, Parameter
from ...failures import Stopped
from ...session import Session
from .arguments import ArgumentPicker, fitted
from .dice import Dice
from .enablers import Enablers
from .odds import Odds
from .solver import Operands, Solver

_TRIES = 4  # that may get no further, before an act is given up
_SOLVE, _OTHER_ACTOR = "<solve>", "<other actor>"  # remedies for a refusal; any other is an argument to draw again
_DETOURS = 4  # actions that are tried in turn for one act
_LARGEST_CROWD = 200


def _actions_of(session: Session) -> dict[str, Definition]:
    """The world's actions, and `attempt` if its own @game_master answers that."""
    actions = dict(session.program.actions)
    master = session.program.first("game_master")
    if master is not None and ATTEMPT not in actions:
        text = Parameter(Scalar(str).bounded({"min_length": 1, "max_length": LONGEST_ATTEMPT}), MISSING, False)
        actions[ATTEMPT] = Definition("action", ATTEMPT, master.function, {}, {"text": text})
    return actions


class Composer:
    """Between `begin` and `finish`, acts are added and applied one by one. `finish` undoes them and gives them.

    The real tick takes them in its own order, so some may be refused there after all. That is how races are played.
    """

    def __init__(self, session: Session, dice: Dice) -> None:
        self.session = session
        self.dice = dice
        self.actions = _actions_of(session)
        self.arguments = ArgumentPicker(session, dice)
        self.solver = Solver(session, dice, self._operands_of)
        self.enablers = Enablers(session.program)
        self.tries = 0
        self.acts: list[Act] = []
        self._actors: defaultdict[str, Odds] = defaultdict(Odds)  # by action, whose tries are accepted
        self._remedies: defaultdict[tuple[str, int], Odds] = defaultdict(Odds)  # by action and refusing line
        self._operands = session.program.machine.recorder.operands
        self._accepted: Counter[str] = Counter()  # by action, in the whole search
        self._uses: Counter[tuple[str, str]] = Counter()  # in this tick, by agent, and free action or "" for any other
        self._saved = session.save()
        self._roster: dict[str, None] = {}
        self._refused_at = 0  # the line that refused the latest try
        self._blocked: dict[str, int] = {}  # the actions that could not be got through in this tick, with that line

    def begin(self, cast: Sequence[str] | None) -> bool:
        """Start a tick in which `cast` mostly acts, or everyone if it is None. Gives whether anybody can act."""
        session, arguments = self.session, self.arguments
        self.acts = []
        self._uses.clear()
        self._blocked.clear()
        self._saved = session.save()
        if session.roster is not self._roster:
            self._roster = session.roster
            arguments.everyone = list(session.roster)
        arguments.cast = [agent for agent in cast or () if agent in session.roster] or arguments.everyone
        return bool(arguments.everyone and self.actions)

    def finish(self) -> list[Act]:
        self.session.restore(self._saved)
        return self.acts

    def _use(self, agent: str, action: str) -> tuple[str, str]:
        """What an act counts against in this tick: a free action has its own count, and the others share one."""
        return agent, action if self.actions[action].options.get("free") else ""

    def _is_free(self, agent: str, action: str) -> bool:
        most: int = self.actions[action].options.get("free") or 1
        return self._uses.get(self._use(agent, action), 0) < most

    def _is_allowed(self, act: Act) -> bool:
        return self._is_free(act["agent"], act["action"])

    def _try(self, act: Act) -> str:
        """Apply an act. Gives "ok", "refused" or "fault"."""
        self.tries += 1
        self._operands.clear()
        turns = Turns(self.session, self.session.tick + 1)
        mark = journal.savepoint()
        try:
            outcome = turns.take(act)
        except Stopped:
            return "fault"
        self._refused_at = turns.refused_at
        self._actors[act["action"]].note(act["agent"], outcome == "ok")
        if outcome == "ok":
            self.enablers.note_writes(act["action"], mark)
        self.arguments.operands.update(self._operands)
        if outcome[0] == "fault":
            return "fault"
        return "ok" if outcome == "ok" else "refused"

    def _operands_of(self, act: Act) -> Operands:
        saved = self.session.save()
        self._try(act)
        self.session.restore(saved)
        return self._operands

    def _keep(self, act: Act) -> Act:
        self.acts.append(act)
        self._uses[self._use(act["agent"], act["action"])] += 1
        self._accepted[act["action"]] += 1
        self.arguments.note_accepted(act["action"], act.get("args", {}))
        return act

    def add_as_it_is(self, act: Act) -> None:
        """Add an act unless it is refused."""
        if act["action"] in self.actions and self._is_allowed(act) and self._try(act) != "refused":
            self._keep(act)

    def add(self, act: Act, tries: int = _TRIES, push: float = 0.3, same_actor: bool = False) -> Act | None:
        """Add `act`, or a variant of it that is accepted. With the chance `push`, it is then moved to a boundary."""
        action = self.actions[act["action"]]
        if not self._is_allowed(act):
            return None
        saved = self.session.save()
        status = self._try(act)
        lines_passed = set()
        while status == "refused":
            line = self._refused_at
            lines_passed.add(line)
            remedies = self._remedies[action.name, line]
            options = [_SOLVE, *action.parameters] if same_actor else [_SOLVE, _OTHER_ACTOR, *action.parameters]
            remedy = remedies.draw(self.dice, options)
            # Where nothing has helped of late, it is the state that stands in the way.
            if tries <= 1 or self.dice.roll() > 0.1 + 3 * remedies.of(remedy):
                return None
            variant = self._remedied(action, act, remedy)
            if variant is None or (same_actor and variant["agent"] != act["agent"]) or not self._is_allowed(variant):
                remedies.note(remedy, False)
                self._refused_at = line
                tries -= 1
                continue
            act = variant
            status = self._try(act)
            has_advanced = status != "refused" or (self._refused_at not in lines_passed and self._refused_at > 0)
            remedies.note(remedy, has_advanced)
            if not has_advanced:
                tries -= 1
        if status == "ok" and action.parameters and self._operands and self.dice.roll() < push:
            operands = dict(self._operands)
            self.session.restore(saved)
            act = self._at_a_boundary(action, act, operands)
        return self._keep(act)

    def _at_a_boundary(self, action: Definition, act: Act, operands: Operands) -> Act:
        """Apply a variant of an accepted act that turns one of its comparisons, or else the act itself."""
        for site in self.dice.some(list(operands), 2):
            variant = self.solver.variant(action, act, site, operands[site])
            if variant is not None and self._is_allowed(variant) and self._try(variant) != "refused":
                return variant
        self._try(act)
        return act

    def _remedied(self, action: Definition, act: Act, remedy: str) -> Act | None:
        """A refused act with another actor, another value for one argument, or a comparison solved."""
        if remedy == _OTHER_ACTOR:
            actor = self._actor_for(action.name, self.dice.roll() < 0.5)
            return None if actor in (None, act["agent"]) else inputs.act(actor or "", action.name, act.get("args"))
        if remedy != _SOLVE:
            args = self.arguments.redraw(action, act["agent"], act.get("args", {}), remedy)
            return None if args == act.get("args") else inputs.act(act["agent"], action.name, args)
        # The last comparison that was made is most often the one that refused.
        sites = list(self._operands)[::-1]
        for site in sites[:1] + self.dice.some(sites[1:4], 1):
            if site in self._operands and (variant := self.solver.variant(action, act, site, self._operands[site])):
                return variant
        return None

    def _actor_for(self, action: str, from_the_cast: bool = True) -> str | None:
        """An agent who is still free to take this action. Where only some agents may, it learns which."""
        dice, odds = self.dice, self._actors[action]
        for agents in (self.arguments.cast if from_the_cast else [], self.arguments.everyone):
            candidates = dice.some(agents, 8)
            free = [agent for agent in candidates if agent in self.session.roster and self._is_free(agent, action)]
            if free:
                actor = odds.draw(dice, free)
                if agents is self.arguments.everyone or odds.of(actor) > 0.06 or dice.roll() < 0.15:
                    return actor
        return None

    def varied(self, act: Act) -> Act:
        """`act`, with one argument drawn again if it has any."""
        action = self.actions[act["action"]]
        if not action.parameters:
            return act
        return inputs.act(
            act["agent"],
            action.name,
            self.arguments.redraw(action, act["agent"], act.get("args", {}), self.dice.pick(list(action.parameters))),
        )

    def numbers_in(self, act: Act) -> list[str]:
        """The arguments that an act gives a number, and that take only numbers."""
        parameters = self.actions[act["action"]].parameters if act["action"] in self.actions else {}
        names = [name for name, value in act.get("args", {}).items() if type(value) in (int, float)]
        return [
            name for name in names if name in parameters and parameters[name].shape.required().kind in ("int", "float")
        ]

    def shifted(self, act: Act) -> Act:
        """`act`, with one of its numbers moved by all or half of the gap that a later comparison had."""
        name, args = self.dice.pick(self.numbers_in(act)), act["args"]
        shape = self.actions[act["action"]].parameters[name].shape.required()
        number = args[name] + self.dice.pick((1, 1, 1, -1, -1, 0.5, -0.5)) * self.arguments.gap
        return inputs.act(act["agent"], act["action"], {**args, name: fitted(shape, number)})

    def resized(self, act: Act) -> Act:
        """`act`, with one of its numbers set to the gap or a part of it, and perhaps the others as small as can be."""
        names, args = self.numbers_in(act), dict(act["args"])
        chosen = max(self.dice.some(names, 2), key=lambda name: abs(args[name]))
        for name in names:
            shape = self.actions[act["action"]].parameters[name].shape.required()
            if name == chosen:
                args[name] = fitted(shape, self.arguments.gap * self.dice.pick((1, 1, 0.6)))
            elif self.dice.roll() < 0.5:
                args[name] = fitted(shape, 0)
        return inputs.act(act["agent"], act["action"], args)

    def add_one_of(self, names: Sequence[str], actor: str | None = None) -> Act | None:
        """Add an act of one of these actions; or if that cannot be done yet, one that may open the way for it."""
        dice = self.dice
        name = dice.pick(names)
        if dice.roll() < 0.4:  # those that are seldom accepted get more tries
            name = min(name, dice.pick(names), key=self._accepted.__getitem__)
        for _ in range(_DETOURS):
            if name not in self._blocked:
                if added := self.add_drawn(name, actor):
                    return added
                self._blocked[name] = self._refused_at
            enablers = self.enablers.for_refusal(name, self._blocked[name])
            name = dice.pick(enablers or (names if dice.roll() < 0.5 else list(self.actions)))
        return None

    def add_drawn(self, name: str, actor: str | None = None) -> Act | None:
        """Add an act of this action with new arguments, if one is accepted within a few tries."""
        action = self.actions[name]
        actor = actor or self._actor_for(name)
        self._refused_at = 0
        if actor is None or actor not in self.session.roster:
            return None
        return self.add(inputs.act(actor, name, self.arguments.draw(action, actor)))

    def add_twin(self, act: Act) -> None:
        """Add the same act by some agent who is still free to take it."""
        agents = self.dice.some(self.arguments.everyone, 6)
        twins = (inputs.act(agent, act["action"], act.get("args")) for agent in agents if agent in self.session.roster)
        if twin := next(filter(self._is_allowed, twins), None):
            self.add(twin, 3, 0)

    def add_copies(self, act: Act, count: int) -> None:
        """Have up to `count` more agents do as `act` does. Some may choose the other side, as in a split vote."""
        dice = self.dice
        action = self.actions[act["action"]]
        others = [
            agent
            for agent in dice.some(self.arguments.everyone, min(count, _LARGEST_CROWD) + 1)
            if agent != act["agent"]
        ]
        others = others[:count]
        args = act.get("args", {})
        other_side = {name: not value if type(value) is bool else value for name, value in args.items()}
        if other_side == args or dice.roll() < 0.2:
            other_side = self.varied(act).get("args", {})
        dissenters = dice.pick((0, 0, 0, (len(others) + 1) // 2, dice.below(len(others) + 1)))
        is_each_its_own = bool(action.parameters) and dice.roll() < 0.15
        refusals = 0
        for index, agent in enumerate(others):
            if agent not in self.session.roster:
                continue
            own = self.arguments.draw(action, agent) if is_each_its_own else other_side if index < dissenters else args
            if self.add(inputs.act(agent, action.name, own), 2, 0, same_actor=True) is None:
                refusals += 1
                if refusals > 3:
                    break
