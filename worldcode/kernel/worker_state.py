"""What a worker holds between requests."""

import gc
from collections.abc import Sequence

from worldcode_vm.state import journal

from ..protocol.requests.sessions import Minds
from ..protocol.steps import BULKY_STATE
from .definitions import Definition
from .features import Feature
from .policies import MindAssignment
from .program import Program
from .session import Session


class WorkerState:
    """The loaded programs and open sessions, by the numbers that the host picked. Each handler is given this."""

    def __init__(self, feature_types: Sequence[type[Feature]]) -> None:
        self.feature_types = feature_types  # every program is loaded with these
        self.programs: dict[int, Program] = {}
        self.sessions: dict[int, Session] = {}
        self.addressee = 0  # the number of the program or session that the request in hand is for
        self.printed: list[str] = []  # by world code, during the request in hand
        self.queries: dict[tuple[Program, str], list[Definition]] = {}  # compiled, by their source
        self._assignments: dict[int, MindAssignment] = {}
        self._closed_bytes = 0  # of the states of the sessions that were closed since the last collection

    @property
    def program(self) -> Program:
        """The addressee of a ProgramRequest."""
        return self.programs[self.addressee]

    @property
    def session(self) -> Session:
        """The addressee of a SessionRequest. From now on, what its program prints is tagged as this session's."""
        session = self.sessions[self.addressee]
        session.program.machine.on_print = session.print
        return session

    def assignment(self, minds: Minds) -> MindAssignment:
        """Which of `minds` plays each agent of the addressed session. It is kept for as long as they stay the same."""
        assignment = self._assignments.get(self.addressee)
        if assignment is None or assignment.minds != minds:
            assignment = self._assignments[self.addressee] = MindAssignment(self.session, minds)
        return assignment

    def close_session(self, number: int) -> None:
        if number in self.sessions:
            session = self.sessions.pop(number)
            session.close()
            self._closed_bytes += session.size
            self._assignments.pop(number, None)

    def close_program(self, number: int) -> None:
        if number in self.programs:
            self.programs.pop(number).close()
        if self._closed_bytes > BULKY_STATE:  # what a program kept, such as a search's snapshots, lies in cycles
            self._closed_bytes = 0
            gc.collect()

    def reset(self) -> bool:
        """Forget everything. Gives whether the journal then knows of no value."""
        for number in list(self.sessions):
            self.close_session(number)
        for number in list(self.programs):
            self.close_program(number)
        self.queries.clear()
        return not journal.nodes
