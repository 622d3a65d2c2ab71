"""What the host can ask of a worker. Programs and sessions are named by numbers that the host picks."""

import json
from contextlib import nullcontext, suppress
from typing import Any

from worldcode_vm.compiler.syntax import parse
from worldcode_vm.errors import Failed, Mismatch
from worldcode_vm.limits import Limits
from worldcode_vm.state import journal

from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import WORLD_FILE, is_tick
from . import belief_simulation, migration, policies, transition
from .actions import Turns
from .artifacts import workshops
from .blame import explained
from .failures import Stopped, problems_of
from .gamemaster import hearings
from .gamemaster.tally import Tally
from .gate import examples
from .gate.trials import Trial, written
from .learning import predictions
from .news import News
from .program import Program
from .rl import observations, search, space_shapes
from .session import MOST_PRINTED, Session
from .tracers import PathTracer

_MOST_FAULTS = 20  # described in full in one step; all are recorded as outcomes


def _section(value: Any) -> bytes:
    return encode(value) if value else b""


class Requests:
    def __init__(self) -> None:
        self.programs: dict[int, Program] = {}
        self.sessions: dict[int, Session] = {}
        self.printed: list[str] = []
        self._castings: dict[int, policies.Casting] = {}
        self._probes: dict[tuple[Program, str], Any] = {}

    def _session(self, session: int) -> Session:
        found = self.sessions[session]
        found.program.machine.on_print = found.print
        return found

    def vet(self, source: str, file: str, limits: dict[str, int]) -> None:
        """Parse here first, because hostile source can exhaust the process that parses it."""
        try:
            parse(source, file, Limits(**limits))
        except Failed as failure:
            raise Stopped(*problems_of(failure)) from None

    def load(self, program: int, spec: Any, revision: str, watched: list[int], printing: bool) -> dict[str, Any]:
        def tell(line: str) -> None:
            if printing and len(self.printed) < MOST_PRINTED:
                self.printed.append(f"[loading] {line[:10_000]}")

        self.programs[program] = Program(spec, tell, set(watched), revision)
        return self.programs[program].describe()

    def outline(self, program: int) -> dict[str, Any]:
        loaded = self.programs[program]
        tunables = {name: shape.describe() for name, shape in loaded.tunables.items()}
        owners = loaded.ownership.owners()
        return {"pieces": loaded.outline.pieces, "protected": loaded.protected, "tunables": tunables, "owners": owners}

    def never_ran(self, program: int, lines: list[int]) -> dict[str, Any]:
        loaded, changed = self.programs[program], set(lines)
        ran = loaded.machine.ran[WORLD_FILE]
        missed = [span for start, span in loaded.outline.statement_spans().items() if start not in ran]
        return {"lines": sorted({span.start for span in missed if not changed.isdisjoint(span)})}

    def open(
        self,
        session: int,
        program: int,
        printing: bool,
        state: bytes = b"{}",
        tick: int = 0,
        standing: Any = None,
        news: Any = ([], [], []),
        memory: Any = None,
    ) -> None:
        opened = Session(self.programs[program], self.printed if printing else None)
        try:
            opened.plant(json.loads(state))
        except (Mismatch, ValueError) as error:
            raise Stopped(Problem("state", f"the stored state does not fit its program: {error}")) from None
        self.sessions[session] = opened
        opened.tick, opened.size, opened.news, opened.memory = tick, len(state), News(*news), memory or {}
        if standing is not None:
            opened.standing = standing
            opened.call_roll()

    def carry(self, session: int, old: int, program: int, has_migration: bool) -> None:
        before = self.sessions[old]
        self.sessions[session] = migration.carry_over(before, self.programs[program], has_migration, before.printed)

    def close(self, session: int | None = None, program: int | None = None) -> None:
        if session in self.sessions:
            self.sessions.pop(session).close()
            self._castings.pop(session, None)
        if program in self.programs:
            self.programs.pop(program).close()

    def reset(self) -> dict[str, Any]:
        """Forget everything. Only a process in which the journal then knows of no value is used again."""
        for session in list(self.sessions):
            self.close(session=session)
        for program in list(self.programs):
            self.close(program=program)
        self._probes.clear()
        return {"clean": not journal.nodes}

    def _casting(self, session: int, minds: list[Any]) -> policies.Casting:
        if session not in self._castings or self._castings[session].minds != minds:
            self._castings[session] = policies.Casting(self.sessions[session], minds)
        return self._castings[session]

    def _choose(self, session: int, minds: list[Any], chosen: Any) -> tuple[list[Any], dict[str, str]]:
        live, others = self._session(session), set(chosen)
        agents = [agent for agent in live.roster if agent not in others] if others else live.roster
        return policies.choose(live, self._casting(session, minds), agents)

    def attempts(self, session: int, inputs: list[Any], minds: Any, chosen: Any) -> dict[str, Any]:
        """Of the next tick. Policies choose here only to be overheard, and will choose the same in the step."""
        live, acts = self._session(session), list[Any]()
        if minds is not None:
            self._casting(session, minds).has_game_master = True
            with live.undone():
                acts = self._choose(session, minds, chosen)[0]
        return {"attempts": hearings.attempts(live, [given for given in inputs if given["kind"] == "act"] + acts)}

    def briefing(self, session: int, agents: list[str]) -> dict[str, Any]:
        return hearings.briefing(self._session(session), agents)

    def rehearse_ruling(self, session: int, inputs: list[Any]) -> dict[str, Any]:
        return hearings.rehearse(self._session(session), inputs)

    def step(
        self,
        session: int,
        inputs: Any,
        minds: Any = None,
        chosen: Any = (),
        whole: bool = False,
        trace: Any = None,
        fixed: Any = (),
        tally: bool = False,
    ) -> dict[str, Any]:
        """One step, kept. With `minds`, policies first choose for all but the `chosen` agents."""
        live = self._session(session)
        inputs = json.loads(inputs) if isinstance(inputs, bytes) else inputs
        remembered: dict[str, str] = {}
        saved, standing = live.save(), live.standing
        tracer = Tally(live) if tally else None if trace is None else PathTracer(live, trace)
        try:
            if minds is not None:
                acts, remembered = self._choose(session, minds, chosen)
                inputs = inputs + acts
            with tracer.watching() if tracer else nullcontext():
                result = transition.step(live, inputs)
            for name in written({tuple(name.split(".")) for name in fixed}, 0):
                raise Stopped(Problem("protected", f"the migration writes {name}, which is protected"))
            sections = {"state": live.dump()} if whole else {"change": live.change()}
            live.check_size()
        except Stopped as stopped:
            live.restore(saved)
            failure = explained(live, inputs, stopped) if is_tick(inputs) else stopped
            failure.inputs = inputs
            raise failure from None
        journal.commit()
        live.memory.update(remembered)
        live.carried_from = None
        if inputs and inputs[0]["kind"] == "setup":
            inputs = [{**inputs[0], "params": live.standing["params"]}]  # given or defaulted, the history is the same
        ok = result.outcomes.count("ok")
        faults = sum(outcome[0] == "fault" for outcome in result.outcomes) if result.faults else 0
        return {
            **sections,
            **{"inputs": _section(inputs), "outcomes": _section(result.outcomes), "events": _section(result.events)},
            "metrics": _section(result.metrics),
            "standing": _section(live.standing is not standing and live.standing),
            **{"tick": live.tick, "done": result.done, "remembered": remembered},
            "counts": {"ok": ok, "refused": len(result.outcomes) - ok - faults, "faults": faults},
            "faults": result.faults[:_MOST_FAULTS],
            "writes": tracer.report() if tracer else [],
        }

    def dump(self, session: int) -> dict[str, Any]:
        return {"state": self.sessions[session].dump()}

    def roster(self, session: int) -> dict[str, Any]:
        return {"agents": list(self.sessions[session].roster)}

    def view(self, session: int, agent: str) -> dict[str, Any]:
        return {"view": self._session(session).view(agent)}

    def observe(self, session: int, minds: Any) -> dict[str, Any]:
        """For each agent whose mind is on the host: the index of that mind, and what the agent may know."""
        live, casting = self._session(session), self._casting(session, minds)
        agents = [agent for agent in live.roster if casting.is_hosted(agent)]
        return {"observations": [[casting.mind_of(agent), policies.observe(live, agent)] for agent in agents]}

    def observe_one(self, session: int, agent: str) -> dict[str, Any]:
        return {"observation": policies.observe(self._session(session), agent)}

    def imagine(self, program: int, agent: str, tick: int, seen: Any, plan: list[list[Any]]) -> dict[str, Any]:
        return {"steps": belief_simulation.imagine(self.programs[program], agent, tick, seen, plan)}

    def programs_in(self, session: int, inputs: list[Any]) -> dict[str, Any]:
        """For each input, tried alone and undone: the artifact programs that it would have accepted."""
        live, found = self._session(session), []
        for given in inputs:
            live.examined = []
            with live.undone(), suppress(Stopped):
                if given["kind"] == "act" and "args" in given:
                    Turns(live, live.tick + 1).take(given)
                elif given["kind"] == "skill":
                    workshops.adopt(live, given)
            found.append(live.examined)
        live.examined = None
        return {"programs": found}

    def first_failing(self, session: int, kind: str, source: str, cases: list[Any]) -> dict[str, Any]:
        return {"at": workshops.first_failing(self._session(session), kind, source, cases)}

    def predictions(self, program: int, episodes: list[Any], patience: int | None = None) -> dict[str, Any]:
        return {"predictions": predictions.one_step(self.programs[program], episodes, patience)}

    def rollouts(self, program: int, episodes: list[Any], length: int, stride: int) -> dict[str, Any]:
        return {"rollouts": predictions.rollouts(self.programs[program], episodes, length, stride)}

    def search(self, program: int, belief: bytes, actions: list[Any], depth: int, nodes: int) -> dict[str, Any]:
        return search.search(self.programs[program], belief, actions, depth, nodes)

    def follow(self, program: int, belief: bytes, taken: list[Any], observation: Any) -> dict[str, Any]:
        return {"belief": search.follow(self.programs[program], belief, taken, observation)}

    def foresee(self, program: int, past: list[Any], observation: Any, plan: list[Any]) -> dict[str, Any]:
        return {"steps": search.foresee(self.programs[program], past, observation, plan)}

    def sense(self, session: int, agents: list[str]) -> dict[str, Any]:
        return {"sensed": {agent: observations.sense(self._session(session), agent) for agent in agents}}

    def clone(self, session: int, other: int) -> None:
        self.sessions[other] = observations.clone(self.sessions[session])

    def view_shape(self, session: int, agent: str) -> dict[str, Any]:
        return {"shape": space_shapes.of_view(self._session(session), agent)}

    def action_shapes(self, session: int) -> dict[str, Any]:
        return space_shapes.of_actions(self._session(session))

    def probe(self, session: int, source: str, is_condition: bool) -> dict[str, Any]:
        """Evaluate a condition, or a file of metrics, that is no part of the program."""
        live = self._session(session)
        program = live.program
        if (program, source) not in self._probes:
            found = (
                [program.statements("condition", source)] if is_condition else program.extend("<metrics>", source)[1]
            )
            self._probes[program, source] = [probe for probe in found if is_condition or probe.role == "metric"]
        convert = bool if is_condition else transition.number_or_numbers
        return {"values": {probe.name: live.read(probe, convert) for probe in self._probes[program, source]}}

    def examples(self, program: int) -> dict[str, Any]:
        loaded = self.programs[program]
        results = {found.name: examples.run_example(loaded, found, self.printed) for found in loaded.roles["example"]}
        return {"results": results}

    def play(self, session: int, setting: Any, plan: Any, allowance: int) -> dict[str, Any]:
        script = {"seed": plan["seed"], "crowd": plan["crowd"], "cast": []}
        with Trial(self._session(session), setting, script, allowance) as trial:
            trial.play(plan)
        return trial.report()

    def rehearse(self, session: int, setting: Any, script: Any, explain: bool) -> dict[str, Any]:
        with Trial(self._session(session), setting, script, 1 << 62) as trial:
            trial.rehearse(script["ticks"], explain)
        return trial.report()
