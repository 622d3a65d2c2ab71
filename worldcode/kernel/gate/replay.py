"""Plays a script as the gate does, and keeps what a person wants to see of it: acts, events, changes and writes."""

from contextlib import suppress
from typing import Any, cast

from worldcode_vm.state import changes, journal
from worldcode_vm.state.journal import Node, mode

from ...protocol.frames import encode
from ...protocol.inputs import WORLD_FILE
from ...protocol.requests.gate import PatchWrite, PlayedAct, Scene, ScriptedAct
from ...protocol.steps import Outcome
from ..blame import field_written
from ..definitions import Definition
from ..failures import Stopped
from ..session import Session
from ..tracers import Tracer
from ..transition import play_tick
from .trials import PlayedTick, Trial

_MOST_CROWD_ACTS = 40  # in one scene
_MOST_TRACED = 1_000  # writes of one call; tracing each costs more than making it


class PatchWrites(Tracer):
    """Notes the last write that each of the patch's lines made to each field, itself or through a function."""

    def __init__(self, session: Session, changed_lines: list[int]) -> None:
        super().__init__(session)
        self._changed = {(WORLD_FILE, line) for line in changed_lines}
        self._kept: dict[tuple[str, int], PatchWrite] = {}
        self._of_call: dict[tuple[str, int], None] = {}
        self._traced = 0
        pieces, lines = session.program.outline.pieces, set(changed_lines)
        self._rewritten = {
            name for name, piece in pieces.items() if not lines.isdisjoint(range(piece.lines[0], piece.lines[1] + 1))
        }
        self._is_affected: dict[str, bool] = {}  # by the name of each definition that has been called

    def begin(self, definition: Definition, actor: str | None) -> None:
        super().begin(definition, actor)
        self._of_call, self._traced = {}, 0
        name = definition.name
        if name not in self._is_affected:
            self._is_affected[name] = not self._rewritten.isdisjoint(self.session.program.outline.reach([name]).names)
        mode.on_write = self.on_write if self._is_affected[name] else None  # the others run at full speed

    def on_write(self, node: Node, key: Any) -> None:
        self._traced += 1
        if self._traced <= _MOST_TRACED:
            places = self.session.program.machine.places()
            if place := next((place for place in places if place in self._changed), None):
                self._of_call[field_written(node, key), place[1]] = None

    def end(self, kept: bool) -> None:
        for written in self._of_call if kept else ():
            self._kept.pop(written, None)
            self._kept[written] = PatchWrite(*written, *self.call, self.session.tick)

    def writes(self) -> list[PatchWrite]:
        """Oldest first."""
        return list(self._kept.values())


def _shown_acts(played: PlayedTick, outcomes: list[Outcome] | None, scripted: int, actor: str) -> list[PlayedAct]:
    """The script's own acts, and some of the crowd's: first those of `actor`, and those that fault."""
    crowd = list(range(scripted, len(played.acts)))
    if len(crowd) > _MOST_CROWD_ACTS:
        crowd.sort(key=lambda index: (played.acts[index]["agent"] != actor, not _is_fault(outcomes, index)))
    shown = []
    for index in [*range(scripted), *crowd[:_MOST_CROWD_ACTS]]:
        act = cast(PlayedAct, played.acts[index].copy())
        if outcomes is not None:
            act["outcome"] = outcomes[index]
        if index >= scripted:
            act["by_policy"] = True
        shown.append(act)
    return shown


def _is_fault(outcomes: list[Outcome] | None, index: int) -> bool:
    return outcomes is not None and outcomes[index][0] == "fault"


def _change_since(session: Session, mark: int) -> str:
    return encode(changes.since(mark, session.world)).decode()


def _scene(trial: Trial, acts: list[ScriptedAct], with_changes: bool) -> Scene:
    """Play the trial's next tick."""
    session, mark, tick = trial.session, journal.savepoint(), trial.session.tick + 1
    played = trial.play_tick(acts)
    outcomes, events, change = played.outcomes, session.news.events, None
    if outcomes is None:
        events = []
        # The tick was undone. A reviewer wants to see the state that broke the invariant, or else how the acts went.
        shows_state = with_changes and trial.failures[-1].problem.kind == "invariant"
        with session.undone(), suppress(Stopped):
            outcomes, _ = play_tick(session, played.inputs, None if shows_state else len(played.acts))
            events = session.events
            change = _change_since(session, mark) if shows_state else None
    elif with_changes:
        change = _change_since(session, mark)
    actor = trial.failures[-1].problem.actor if trial.failures else ""
    shown = _shown_acts(played, outcomes, len(trial.script["ticks"][-1]), actor)
    return Scene(tick, shown, len(played.acts) - len(shown), events if with_changes else [], change)


def play_scenes(trial: Trial, ticks: list[list[ScriptedAct]], with_changes: bool) -> list[Scene]:
    """Play these ticks, up to any that ends the trial. Without `with_changes`, a scene has only its acts."""
    scenes = []
    for acts in ticks:
        if trial.ended:
            break
        scenes.append(_scene(trial, acts, with_changes))
    return scenes
