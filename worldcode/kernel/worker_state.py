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

_FEWEST_TO_COLLECT = 200_000  # new objects; Python's own 700 would have it walk the whole state again and again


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
        self._keeps_writes = False  # whether the request in hand took a step
        self._largest_step = 0  # in objects made, since the last reset

    def keep_step(self, objects_made: int) -> None:
        """Have `finish_request` commit the journal, for which the host need not wait."""
        self._keeps_writes = True
        self._largest_step = max(self._largest_step, objects_made)

    def finish_request(self) -> None:
        """Tidy up once the reply is sent, while the host is storing it."""
        if not self._keeps_writes:
            journal.rollback(0)  # whatever a read-only call built for itself
        journal.commit()
        self._keeps_writes = False
        self.printed.clear()
        # What a step makes is freed when it ends, so a collection within one would walk it all for nothing.
        gc.set_threshold(max(_FEWEST_TO_COLLECT, 2 * self._largest_step), 10, 100)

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
        """Forget everything. Gives whether the journal then knows of no value.

        With a bulky state it gives False at once: to end the process is quicker, and gives all the memory back.
        """
        if any(session.size > BULKY_STATE for session in self.sessions.values()):
            return False
        for number in list(self.sessions):
            self.close_session(number)
        for number in list(self.programs):
            self.close_program(number)
        self.queries.clear()
        self._largest_step = 0
        return not journal.nodes
