"""A branch: one line of history, which can be run, forked and patched."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from worldcode_library import commits

from ..gamemaster import pending_attempts
from ..history import refs
from ..proposals import proposal_log
from ..protocol.errors import UsageError, WorldError
from ..protocol.facts import FactRow
from ..protocol.history_rows import ActionRow, EventRow, LogEntry, RulingRow, WhyRow
from ..protocol.inbox import InboxAttempt
from ..protocol.observations import Observation
from ..protocol.side_records import Draft, Flag
from ..protocol.traces import MemoryRow, TurnRow
from ..text.arguments import check_effort
from ..text.files import read_text, tidy
from .proposal import Proposal
from .result import Result, result
from .translation import translated

if TYPE_CHECKING:
    from ..minds.memory.snapshots import Snapshot
    from ..protocol.progress import Progress
    from ..runs.agent_views import AgentViews
    from ..runs.run import Run
    from .repository import Repository, Rows

Text = str | os.PathLike[str]  # a str is the text itself, and a Path its file
At = int | str | None  # a tick of the branch, or any ref; else the branch's head
Memories = Mapping[str, str | Sequence[str]]


def _names(agents: str | Sequence[str]) -> tuple[str, ...]:
    return (agents,) if isinstance(agents, str) else tuple(agents)


def _by_agent(memories: Memories | None) -> tuple[tuple[str, str], ...]:
    return tuple((agent, text) for agent, texts in (memories or {}).items() for text in _names(texts))


class Branch:
    def __init__(self, repository: "Repository", name: str) -> None:
        self.repository, self.name, self._store = repository, name, repository._store

    def __repr__(self) -> str:
        return f"<Branch {self.name}>"

    def _ref(self, at: At) -> str:
        return self.name if at is None else f"{self.name}@{at}" if isinstance(at, int) else at

    def _run(self) -> "Run":
        from ..runs.run import Run
        from ..scenario import settings

        return Run(self._store, self.name, settings.load(self._store, self.name))

    @property
    def commit(self) -> str:
        return self.repository.resolve(self.name)

    @property
    @translated
    def tick(self) -> int:
        return commits.link(self._store, self.commit).tick

    def state(self, at: At = None) -> Any:
        return self.repository.state(self._ref(at))

    def state_hash(self, at: At = None) -> str:
        return self.repository.state_hash(self._ref(at))

    def view(self, agent: str, at: At = None) -> Any:
        return self.repository.view(agent, self._ref(at))

    def _views(self) -> closing["AgentViews"]:
        from .caches import Caches

        return closing(Caches(self._store).views)

    @translated
    def agents(self, at: At = None) -> list[str]:
        """The names of the world's agents."""
        with self._views() as views:
            return views.agents(self.name, self.repository.resolve(self._ref(at)))

    @translated
    def observation(self, agent: str, at: At = None) -> Observation:
        """All that the agent's mind is given before the next tick: `brief`, `view`, `events`, `outcomes`, `actions`."""
        with self._views() as views:
            return views.seen(self.name, self.repository.resolve(self._ref(at)), agent)

    @translated
    def mind(self, agent: str, at: At = None) -> "Snapshot":
        """The agent's `plan`, latest `turn` and `memories`.

        An agent that no model or person has played has `policy_memory` and `class_memory` instead.
        """
        from ..minds.memory.snapshots import SnapshotCache

        commit = commits.read(self._store, self.repository.resolve(self._ref(at)))
        return SnapshotCache(self._store).of(self.name, commit, agent)

    def source(self, at: At = None) -> str:
        return self.repository.source(self._ref(at))

    def log(self, at: At = None, *, limit: int | None = None) -> list[LogEntry]:
        return self.repository.log(self._ref(at), limit=limit)

    def metrics(self, at: At = None) -> "Rows":
        return self.repository.metrics(self._ref(at))

    def events(self, at: At = None) -> list[EventRow]:
        return self.repository.events(self._ref(at))

    def actions(self, at: At = None) -> list[ActionRow]:
        return self.repository.actions(self._ref(at))

    def why(self, path: str, at: At = None, *, since: int = 0) -> list[WhyRow]:
        return self.repository.why(path, self._ref(at), since=since)

    def rulings(self, at: At = None) -> list[RulingRow]:
        return self.repository.rulings(self._ref(at))

    def facts(self, at: At = None) -> list[FactRow]:
        return self.repository.facts(self._ref(at))

    def flags(self, at: At = None) -> list[Flag]:
        return self.repository.flags(self._ref(at))

    def memories(self, agent: str, at: At = None) -> list[MemoryRow]:
        return self.repository.memories(agent, self._ref(at))

    def trace(self, agent: str, at: At = None, *, since: int = 0) -> list[TurnRow]:
        return self.repository.trace(agent, self._ref(at), since=since)

    def interview(self, agents: str, questions: str | Sequence[str], at: At = None, **options: Any) -> "Rows":
        return self.repository.interview(agents, questions, self._ref(at), **options)

    def skills(self, at: At = None, **options: Any) -> "Rows":
        return self.repository.skills(self._ref(at), **options)

    def evaluate(self, at: At = None, **options: Any) -> Result:
        return self.repository.evaluate(self._ref(at), **options)

    def replay(self, at: At = None) -> Result:
        return self.repository.replay(self._ref(at))

    @property
    @translated
    def asks_a_person(self) -> bool:
        """Whether the scenario has a person at the terminal play some agent."""
        from ..scenario import settings

        return settings.load(self._store, self.name).scenario.asks_a_person

    @translated
    def unused_edits(self) -> list[str]:
        """A notice for each of the scenario's files with edits that this branch does not use."""
        from ..scenario import edits, settings

        return list(edits.unused(self._store, self.name, settings.load(self._store, self.name)))

    @translated
    def dismiss(self, flag: str, *, undo: bool = False) -> None:
        """Take the flag with this id out of the inbox, or put it back. It stays in `flags` and in the report."""
        from ..runs import flag_inbox

        flag_inbox.dismiss(self._store, self.name, flag, dismissed=not undo)

    @translated
    def waiting(self) -> list[InboxAttempt]:
        """The attempts that a paused run needs a person to rule on."""
        return pending_attempts.on_branch(self._store, self.name)

    @translated
    def run(
        self,
        ticks: int,
        *,
        actions: Text | Iterable[dict[str, Any]] | None = None,
        others: Literal["idle", "minds"] | None = None,
        model: str | None = None,
        base_url: str | None = None,
        play: str | Sequence[str] = (),
        max_calls: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
        trust: bool = False,
        progress: Callable[["Progress"], None] | None = None,
    ) -> Result:
        """Run `ticks` more. Where `actions` (a file's name, or rows) are given, `others` says what the rest do.

        A person at the terminal plays the agents in `play`. The three budgets are for this run alone.
        """
        from ..experiments.sweeps import mind_identity
        from ..scenario import scripts, settings, spending

        if type(ticks) is not int or ticks < 0 or others not in (None, "idle", "minds"):
            raise UsageError('ticks must be a whole number, 0 or more, and others "idle" or "minds"')
        if others == "idle" and play:
            raise UsageError("--others idle would leave out the agents in --play", "leave out one of them")
        if others == "idle" and (model or base_url) and self._run().settings.scenario.game_master is None:
            raise UsageError("with --others idle no model plays", "leave that out, or leave out --model and --base-url")
        if trust:
            settings.save(self._store, self.name, settings.load(self._store, self.name, trust=True))
        run, script = self._run(), {} if actions is None else scripts.by_tick(actions)
        idle = others == "idle" or (others is None and actions is not None and model is None and not play)
        server = run.settings, model, base_url
        minds = settings.for_idle_run(*server) if idle else settings.for_run(*server, _names(play))
        mind_identity.require_own_minds(self._store, self.name, run.settings, None if idle or script else minds)
        budget = spending.budget(calls=max_calls, tokens=max_tokens, cost=max_cost)
        with run.holding():
            for agent in _names(play):
                run.writer.engine.require_agent(agent)
            scripts.notice_unused(script, run.head.tick, ticks)
            tracker = None if minds is None else spending.budget_tracker(self._store, self.name, minds, budget)
            run.play(ticks, script, minds, progress, tracker, idle)
        run.land_approved()  # in case one was approved just as the run let go
        return result(run.summary())

    @translated
    def estimate(self, ticks: int, *, model: str | None = None, base_url: str | None = None) -> Result:
        """What `run` would cost. No model is called, and nothing is written."""
        from ..runs import estimates

        if type(ticks) is not int or ticks < 0:
            raise UsageError("ticks must be a whole number, 0 or more")
        run = self._run()
        with self.repository._worker(self.name) as worker:
            scenario = run.settings.scenario.played_by(model, base_url)
            return result(estimates.estimate(self._store, worker, self.name, scenario, ticks))

    def _draft(self, base: str, patch: Text, why: str, **options: Any) -> Draft:
        if isinstance(patch, str):
            if patch.endswith((".py", ".diff", ".patch")) and os.path.isfile(patch):
                raise UsageError(f"{patch} is a file's name, but a str is a patch's text", f"pass Path({patch!r})")
            return proposal_log.draft(base, tidy(patch), why, **options)
        return proposal_log.draft(base, read_text(Path(patch), 50_000_000), why, **options) | {"file": os.fspath(patch)}

    @translated
    def fork(
        self,
        name: str,
        at: At = None,
        *,
        patch: Text | None = None,
        whole: bool = False,
        amend: bool = False,
        why: str = "",
        seed: int | None = None,
        intervene: str | None = None,
        silence: str | Sequence[str] = (),
        scenario: Text | None = None,
        remember: Memories | None = None,
        forget: Memories | None = None,
        replicate: bool = False,
    ) -> "Branch":
        """A new branch at tick or ref `at`. A `patch` is gated and counts as approved; `intervene` runs once.

        `remember` and `forget` give texts by agent. A `replicate`, like a new `seed`, reuses no model's replies.
        """
        from ..runs import forks

        if patch is None and (whole or amend):
            raise UsageError("--whole and --amend say how to take a patch, and there is none", "add --patch FILE")
        if patch is None and why:
            logging.getLogger("worldcode").warning("the reason is not kept, as only a patch has one")
        start = self.repository.resolve(self._ref(at))
        draft = None if patch is None else self._draft(start, patch, why, author=None, whole=whole, amend=amend)
        minds = None if scenario is None else Path(scenario), _by_agent(forget), _by_agent(remember), replicate
        changes = forks.Changes(draft, seed, intervene, _names(silence), *minds)
        forks.fork(self._store, name, start, self.name, changes)
        return Branch(self.repository, name)

    @translated
    def whatif(
        self, name: str, at: int | str, *, actions: Literal["recorded", "minds"] = "recorded", **change: Any
    ) -> Result:
        """Fork as `fork` does, then live the ticks up to this branch's head again. Gives the first divergence."""
        from ..experiments import whatif
        from ..history.replay import require_repeatable
        from ..runs import fork_scenario
        from ..scenario import settings

        start, end = self.repository.resolve(self._ref(at)), self.commit
        if actions not in ("recorded", "minds") or not commits.descends(self._store, end, start):
            raise UsageError(f'actions must be "recorded" or "minds", and the start must be in the past of {self.name}')
        if commits.link(self._store, start).tick == self.tick:
            raise UsageError(f"{self.name} has no ticks after {self.tick} to live again", "start earlier, or use fork")
        if actions == "minds" and change.get("scenario") is None:
            settings.for_run(self._run().settings, None, None)  # if they may not play, there must be no fork
        if actions == "recorded":
            fork_scenario.require_same_minds(
                self._run().settings, change.get("scenario"), change.get("replicate", False)
            )
        with self.repository._worker(self.name) as worker:  # or a corrected fault would pass for the change's effect
            require_repeatable(self._store, worker, end, commits.link(self._store, start).tick + 1)
        run = self.fork(name, start, **change)._run()
        minds = settings.for_run(run.settings, None, None) if actions == "minds" else None
        with run.holding():
            notes = whatif.play_again(run, start, end, minds, keep_seed=change.get("seed") is not None)
        with self.repository._worker(name) as worker:
            contrast = whatif.contrast(self._store, worker, {self.name: end, name: run.head.id}, start)
        if minds is None:
            notes += whatif.failed_action_notes(self._store, end, run.head.id, start, _names(change.get("silence", ())))
        notes += whatif.unread_memory_notes([*(change.get("remember") or ()), *(change.get("forget") or ())], minds)
        return Result(branch=name, tick=run.head.tick, commit=run.head.id, **contrast, notes=notes)

    @translated
    def compare(
        self,
        arms: dict[str, dict[str, Any]],
        *,
        at: At = None,
        seeds: int | Iterable[int] = 5,
        ticks: int = 30,
    ) -> Result:
        """Paired metric differences between the first arm and each other. Nothing is committed, and no model is called.

        An arm may have a `proposal` (one that passed the gate on this program, or its id), `intervene` and `silence`.
        """
        from ..experiments import impact, side_by_side
        from ..experiments.comparison import Arm
        from ..runs.forks import Changes

        start, made = self.repository.resolve(self._ref(at)), {}
        for name, arm in arms.items():
            if not arm.keys() <= {"proposal", "intervene", "silence"}:
                raise UsageError(f"the arm {name} may have only proposal, intervene and silence")
            changes = Changes(intervention=arm.get("intervene"), silence=_names(arm.get("silence", ())))
            made[name] = Arm(changes)
            if "proposal" in arm:
                given = arm["proposal"]
                if not isinstance(given, str | Proposal):
                    raise UsageError(f"the proposal of the arm {name} must be a Proposal or its id")
                proposal = (self.proposal(given) if isinstance(given, str) else given)._record
                impact.require_fit(self._store, start, proposal, name)
                made[name] = impact.with_proposal(changes, proposal)
        each, minds = side_by_side.listed_seeds(seeds), self._run().workflow.rules.minds
        if not (made and each and type(ticks) is int and ticks >= 1):
            raise UsageError("a comparison needs at least one arm, one seed and one tick")
        with self.repository._worker(self.name) as worker:
            scope, effects, totals = side_by_side.compare(self._store, worker, start, made, each, ticks, minds)
        return Result(**scope, arms=effects, **totals)

    @translated
    def propose(
        self,
        patch: Text | None = None,
        why: str = "",
        *,
        agent: str | None = None,
        whole: bool = False,
        amend: bool = False,
        effort: float | None = None,
        base: At = None,
    ) -> Proposal:
        """Put a fragment, a unified diff or (with `whole`) the edited file through the gate, and record it.

        With no `patch`, it is whatever has been edited in the file that the world was made from. `base` says whose
        source a `whole` text was edited from, so that it does not undo the patches that have landed since.
        """
        run = self._run()
        if base is not None:
            if not (whole and isinstance(patch, str)):
                raise UsageError("base is for a whole file's text", "pass the text as a str, with whole=True")
            if (opened := self.source(base)) != (current := self.source()):
                from ..proposals.derived_drafts import rebased

                patch, whole = rebased(opened, tidy(patch), current), False
        if patch is None:
            from ..proposals import derived_drafts

            draft = derived_drafts.edited(self._store, run.settings.own_file(), self.name, why, agent, amend)
        else:
            draft = self._draft(self.commit, patch, why, author=agent, whole=whole, amend=amend)
        return self._submit(run.on_behalf_of(agent, draft), effort)

    @translated
    def revert(self, patch: str, why: str = "", *, amend: bool = False) -> Proposal:
        """Propose undoing a patch, named by its proposal or its commit."""
        from ..proposals import derived_drafts

        found = derived_drafts.patch_commit(self._store, patch, self.name)
        return self._submit(derived_drafts.reverted(self._store, self.commit, found, why, amend), None)

    @translated
    def take(self, patch: str, why: str = "", *, amend: bool = False) -> Proposal:
        """Propose a patch of another branch's, named by its proposal, its commit, or the branch for its latest."""
        from ..proposals import derived_drafts

        found = derived_drafts.patch_commit(self._store, patch, self.name)
        return self._submit(derived_drafts.taken(self._store, self.commit, found, why, amend), None)

    @translated
    def rule(
        self,
        attempt: str,
        text: str,
        *,
        acts: Sequence[Any] = (),
        facts: Sequence[Mapping[str, Any]] = (),
        patch: Text | None = None,
        to: str | Sequence[str] | None = (),
        reads: str | Sequence[str] = (),
        topic: str = "",
        by: str | None = None,
    ) -> Result:
        """Answer an attempt that waits, named by its id or its agent, as `worldcode.lang.ruling` would.

        An act may also be a line such as "pay r1 5". The next `run` applies the ruling.
        """
        from ..gamemaster import person_rulings

        allowance = self._run().workflow.rules.allowance
        waiting = pending_attempts.find(self._store, self.name, attempt)
        audience = None if to is None else list(_names(to))
        draft = person_rulings.RulingDraft(text, acts, facts, patch is not None, audience, list(_names(reads)), topic)
        ruling = person_rulings.checked(self._store, allowance, waiting, draft)
        if patch is not None:
            proposal = self.propose(patch, text)
            if proposal.status == "refused":
                raise WorldError(
                    "the gate refused the patch, so the attempt still waits", f"see worldcode review {proposal.id}"
                )
            ruling["proposed"] = proposal.id
        pending_attempts.answer(self._store, waiting, ruling, by)
        return Result(ruling)

    def add_skill(
        self, program: Text, kind: str | None = None, *, claim: str = "", to: str | Sequence[str] = ()
    ) -> Result:
        """Check, measure and commit a program between ticks. It is taught `to` some agents, or else published."""
        source = tidy(program) if isinstance(program, str) else read_text(Path(program), 1_000_000)
        return self._add_skill(source, kind, claim, to, None)

    def take_skill(
        self, id: str, ref: str = "main", *, repo: Text | None = None, to: str | Sequence[str] = ()
    ) -> Result:
        """As `add_skill`, for one at `ref` in this repository or another. Its measurements stay behind."""
        from .repository import open

        with nullcontext(self.repository) if repo is None else open(repo) as other:
            found, commit = other.skill(id, ref), other.resolve(ref)
        origin = f"skill {found['id']} by {found['author'] or 'the world or a person'}, at commit {commit[:12]}"
        return self._add_skill(found["source"], found["kind"], found["author_claims"], to, origin)

    @translated
    def _add_skill(
        self, source: str, kind: str | None, claim: str, to: str | Sequence[str], origin: str | None
    ) -> Result:
        from ..skills import revisions

        with self._run().holding() as run:
            name = revisions.add(run.writer.engine, run.between_ticks, source, kind, claim, _names(to), origin)
        return self.repository.skill(name, self.name)

    def _submit(self, draft: Draft, effort: float | None) -> Proposal:
        check_effort(effort)
        run = self._run()
        name = run.workflow.submit({"by": proposal_log.this_person(), **draft}, effort)["id"]
        run.land_approved()
        return self.proposal(name)

    @translated
    def proposal(self, id: str) -> Proposal:
        refs.head(self._store, self.name)
        return Proposal(self, proposal_log.find(self._store, self.name, id))

    @translated
    def proposals(self) -> list[Proposal]:
        """All of them, oldest first."""
        return [Proposal(self, found) for found in proposal_log.on_branch(self._store, self.name)]
