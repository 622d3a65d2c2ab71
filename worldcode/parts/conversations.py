"""Who is talking with whom, and what each has heard of it. The world says who is within earshot."""

from typing import Annotated

from worldcode.lang import Context, Field, Record, Secret, require

OVERHEARD = 3  # an event of this importance is remembered by a model's agent, but does not make it plan again


class Line(Record):
    speaker: str
    hearers: list[str]
    words: Secret[str]

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        return agent == self.speaker or agent in self.hearers


class Talk(Record):
    members: list[str] = []
    lines: list[Line] = []
    last: int = 0  # the tick of its last line


class Conversations(Record):
    longest: Annotated[int, Field(ge=1)] = 8  # lines; without an end, two polite models would talk for ever
    patience: Annotated[int, Field(ge=1)] = 2  # ticks of silence that end a talk
    talks: dict[int, Talk] = {}
    talking: dict[str, int] = {}  # the talk that each is in
    begun: int = 0

    def say(self, ctx: Context, to: str, words: str, earshot: list[str]) -> list[str]:
        """The actor speaks to one of `earshot`, and the rest overhear. Gives all who heard.

        The speaker joins the talk that `to` is in; or else `to` joins the speaker's, or the two begin one.
        """
        speaker, words = ctx.actor, " ".join(words.split())  # one line, so that it cannot pose as another's
        hearers = [name for name in dict.fromkeys(earshot) if name != speaker]
        require(words, "say something")
        require(to in hearers, f"{to} is not within earshot")
        number = self.talking.get(to) or self.talking.get(speaker) or self._begin()
        talk = self.talks[number]
        for name in (speaker, to):
            if name not in talk.members:
                self.leave(name)
                talk.members.append(name)
                self.talking[name] = number
        talk.lines.append(Line(speaker=speaker, hearers=hearers[:], words=words))
        talk.last = ctx.tick
        is_over = len(talk.lines) >= self.longest
        quiet: dict = {"importance": OVERHEARD} if is_over else {}
        ctx.emit(f"{speaker} says to you: {words}", to=to, speaker=speaker, **quiet)
        if others := [name for name in hearers if name != to]:
            ctx.emit(f"{speaker} says to {to}: {words}", to=others, importance=OVERHEARD)
        if is_over:
            self._end(number)
        return hearers

    def leave(self, name: str) -> None:
        if name in self.talking:
            number = self.talking.pop(name)
            self.talks[number].members.remove(name)
            if len(self.talks[number].members) < 2:
                self._end(number)

    def lapse(self, tick: int) -> None:
        """End the talks that have fallen silent. Call it from a rule."""
        for number in [number for number, talk in self.talks.items() if tick - talk.last >= self.patience]:
            self._end(number)

    def partners(self, name: str) -> list[str]:
        members = self.talks[self.talking[name]].members if name in self.talking else []
        return [other for other in members if other != name]

    def transcript(self, name: str) -> list[str]:
        """The lines of its present talk that this agent spoke or heard."""
        lines = self.talks[self.talking[name]].lines if name in self.talking else []
        return [f"{line.speaker}: {line.words}" for line in lines if name == line.speaker or name in line.hearers]

    def _begin(self) -> int:
        self.begun += 1
        self.talks[self.begun] = Talk()
        return self.begun

    def _end(self, number: int) -> None:
        for name in self.talks.pop(number).members:
            del self.talking[name]
