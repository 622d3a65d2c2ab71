"""What a worker holds between requests."""

from worldcode_vm.state import journal

from ..protocol.requests.sessions import Minds
from .definitions import Definition
from .policies import Casting
from .program import Program
from .session import Session


class WorkerState:
    """The loaded programs and open sessions, by the numbers that the host picked. Each handler is given this."""

    def __init__(self) -> None:
        self.programs: dict[int, Program] = {}
        self.sessions: dict[int, Session] = {}
        self.addressee = 0  # the number of the program or session that the request in hand is for
        self.printed: list[str] = []  # by world code, during the request in hand
        self.queries: dict[tuple[Program, str], list[Definition]] = {}  # compiled, by their source
        self._castings: dict[int, Casting] = {}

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

    def casting(self, minds: Minds) -> Casting:
        """Which of `minds` plays each agent of the addressed session. It is kept for as long as they stay the same."""
        casting = self._castings.get(self.addressee)
        if casting is None or casting.minds != minds:
            casting = self._castings[self.addressee] = Casting(self.session, minds)
        return casting

    def close_session(self, number: int) -> None:
        if number in self.sessions:
            self.sessions.pop(number).close()
            self._castings.pop(number, None)

    def close_program(self, number: int) -> None:
        if number in self.programs:
            self.programs.pop(number).close()

    def reset(self) -> bool:
        """Forget everything. Gives whether the journal then knows of no value."""
        for number in list(self.sessions):
            self.close_session(number)
        for number in list(self.programs):
            self.close_program(number)
        self.queries.clear()
        return not journal.nodes
