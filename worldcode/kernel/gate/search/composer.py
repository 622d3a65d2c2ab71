"""Puts together the acts of one tick. Each is tried first, since most of what matters lies past an action's checks."""

from collections import Counter
from collections.abc import Collection, Sequence

from worldcode_vm.state import journal
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.shapes import Scalar

from ....protocol import inputs
from ....protocol.inputs import ATTEMPT, LONGEST_ATTEMPT, Act
from ...actions import Turns
from ...definitions import Definition, Parameter
from ...failures import Stopped
from ...session import Session
from ..secret_audit import SecretAudit
from .arguments import ArgumentPicker, fitted
from .dice import Dice
from .enablers import Enablers
from .solver import Operands, Solver

_TRIES = 4  # to get one act accepted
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

    def __init__(self, session: Session, dice: Dice, audit: SecretAudit, affected: Collection[str]) -> None:
        self.session = session
        self.dice = dice
        self.actions = _actions_of(session)
        self.arguments = ArgumentPicker(session, dice)
        self.solver = Solver(session, dice, self._operands_of)
        self.enablers = Enablers(session.program)
        self.tries = 0
        self.acts: list[Act] = []
        self._audit = audit
        self._affected = affected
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

    def _use(self, act: Act) -> tuple[tuple[str, str], int]:
        """What `act` counts against in this tick, and how many such acts are allowed."""
        free = self.actions[act["action"]].options.get("free")
        return (act["agent"], act["action"] if free else ""), free or 1

    def _is_allowed(self, act: Act) -> bool:
        use, most = self._use(act)
        return self._uses[use] < most

    def _try(self, act: Act) -> str:
        """Apply an act. Gives "ok", "refused", or "notable" if it faults or is the first to read some secret."""
        self.tries += 1
        self._operands.clear()
        peeks = len(self._audit.peeks)
        turns = Turns(self.session, self.session.tick + 1)
        mark = journal.savepoint()
        try:
            outcome = turns.take(act)
        except Stopped:
            return "notable"
        self._refused_at = turns.refused_at
        if outcome == "ok":
            self.enablers.note_writes(act["action"], mark)
        self.arguments.operands.update(self._operands)
        if len(self._audit.peeks) > peeks or outcome[0] == "fault":
            return "notable"
        return "ok" if outcome == "ok" else "refused"

    def _operands_of(self, act: Act) -> Operands:
        saved = self.session.save()
        self._try(act)
        self.session.restore(saved)
        return self._operands

    def _keep(self, act: Act) -> Act:
        self.acts.append(act)
        self._uses[self._use(act)[0]] += 1
        self._accepted[act["action"]] += 1
        self.arguments.note_accepted(act["action"], act.get("args", {}))
        return act

    def add_as_it_is(self, act: Act) -> bool:
        """Add an act unless it is refused, and say whether it was added."""
        if act["action"] in self.actions and self._is_allowed(act) and self._try(act) != "refused":
            self._keep(act)
            return True
        return False

    def add(self, act: Act, tries: int = _TRIES, push: float = 0.3, same_actor: bool = False) -> Act | None:
        """Add `act`, or a variant of it that is accepted. With the chance `push`, it is then moved to a boundary."""
        action = self.actions[act["action"]]
        for tries_left in reversed(range(tries)):
            saved = self.session.save()
            if not self._is_allowed(act):
                self._operands.clear()
            elif (status := self._try(act)) != "refused":
                if status == "ok" and action.parameters and self._operands and self.dice.roll() < push:
                    operands = dict(self._operands)
                    self.session.restore(saved)
                    act = self._at_a_boundary(action, act, operands)
                return self._keep(act)
            if not tries_left or not (variant := self._after_refusal(action, act, same_actor)):
                break
            act = variant
        return None

    def _at_a_boundary(self, action: Definition, act: Act, operands: Operands) -> Act:
        """Apply a variant of an accepted act that turns one of its comparisons, or else the act itself."""
        for site in self.dice.some(list(operands), 2):
            variant = self.solver.variant(action, act, site, operands[site])
            if variant is not None and self._is_allowed(variant) and self._try(variant) != "refused":
                return variant
        self._try(act)
        return act

    def _after_refusal(self, action: Definition, act: Act, same_actor: bool) -> Act | None:
        """The next act to try. The last comparison that was made is most often the one that refused."""
        dice = self.dice
        if self._operands and dice.roll() < 0.85:
            sites = list(self._operands)
            site = sites[-1] if dice.roll() < 0.8 else dice.pick(sites)
            member, container = operands = self._operands[site]
            if site == sites[-1] and type(container) in (dict, list) and not container and member != act["agent"]:
                return None  # it must name one of some things, and there are none
            variant = self.solver.variant(action, act, site, operands)
            if variant is not None and not (same_actor and variant["agent"] != act["agent"]):
                return variant
        if not same_actor and (not action.parameters or dice.roll() < 0.4):
            actor = dice.pick(self.arguments.cast if dice.roll() < 0.5 else self.arguments.everyone)
            return inputs.act(actor, action.name, act.get("args"))
        if not action.parameters:
            return None
        if dice.roll() < 0.5:
            return inputs.act(act["agent"], action.name, self.arguments.draw(action, act["agent"]))
        return self.varied(act)

    def varied(self, act: Act) -> Act:
        """`act`, with one argument drawn again if it has any."""
        action = self.actions[act["action"]]
        if not action.parameters:
            return act
        return inputs.act(act["agent"], action.name, self.arguments.redraw(action, act["agent"], act.get("args", {})))

    def shifted(self, act: Act) -> Act:
        """`act`, with one of its numbers moved by the gap that a later comparison had."""
        parameters = self.actions[act["action"]].parameters
        args = act.get("args", {})
        names = [name for name, value in args.items() if type(value) in (int, float) and name in parameters]
        names = [name for name in names if parameters[name].shape.required().kind in ("int", "float")]
        if not names:
            return act
        name = self.dice.pick(names)
        number = args[name] + self.dice.pick((1, -1)) * self.arguments.gap
        return inputs.act(
            act["agent"], act["action"], {**args, name: fitted(parameters[name].shape.required(), number)}
        )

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
        candidates = (
            [actor] if actor else [*self.dice.some(self.arguments.cast, 4), self.dice.pick(self.arguments.everyone)]
        )
        for agent in candidates:
            if agent in self.session.roster and self._is_allowed(inputs.act(agent, name)):
                act = inputs.act(agent, name, self.arguments.draw(action, agent))
                return self.add(act, _TRIES + 1 if name in self._affected else _TRIES)
        self._refused_at = 0
        return None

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
