"""Skills, and the artifacts that run them. A world offers these methods through its own actions, and sets their costs.

A skill's status follows from measurements alone, and nothing outside this module can change either. In setup and rules,
where there is no actor, the methods act for the world itself, which knows every skill.

A seal covers one module, so this cannot be split. Whatever runs here has this module's rights, even a lazy `map` or a
look-alike's method that a caller handed in. So each public method first checks what its arguments are.
"""

from typing import Literal

from worldcode.lang import Context, Secret, machining, require
from worldcode.lang.sealing import Sealed

LONGEST_CLAIM = 500
MOST_BREACHES = 32  # kept for each kind


class Measurement(Sealed):
    id: str = ""
    trial: str = ""
    held_out: bool = False
    score: float = 0.0  # sustained, and a mean over seeds
    tick: int = 0
    by: str | None = None
    world: str = ""  # the revision of the world's program
    seed: int = 0  # of the run, from which the trial's own follow
    stale: bool = False  # the kind has changed since


class Skill(Sealed):
    """One revision of a program. Its id is a hash of its kind, program, parent and author, when it was written."""

    id: str = ""
    kind: str = ""
    program: str = ""  # a hash of the canonical form when last examined; "" if the source had none
    parent: str | None = None
    author: str | None = None  # None for the world or a person
    origin: str | None = None  # where a person took it from
    tick: int = 0
    source: Secret[str] = ""
    diff: Secret[str] = ""  # from the parent
    claim: Secret[str] = ""
    measurements: Secret[list[Measurement]] = []
    status: Literal["claimed", "measured", "verified"] = "claimed"
    score: float | None = None  # in its worst trial, on the practice seeds
    examined: bool = True  # under the kind as it is now
    flaw: Secret[str | None] = None
    flawed: bool = False  # for ranking, since each secret that a view reads costs a call
    knowers: set[str] = set()
    published: bool = False

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        """Held-out scores stay hidden from all, and so does the diff, which shows the parent's code."""
        _texts(agent, field)
        return field not in ("measurements", "diff") and (self.published or agent in self.knowers)


class Artifact(Sealed):
    id: str = ""
    kind: str = ""
    site: str = ""  # the world's own name for where it stands
    skill: str = ""
    builder: str | None = None
    tick: int = 0
    memory: dict[str, float] = {}
    halted: str | None = None  # why it no longer runs


class Publication(Sealed):
    id: str = ""
    skill: str = ""
    author: str | None = None
    tick: int = 0
    claim: str = ""
    cites: list[str] = []


class Workshop(Sealed):
    skills: dict[str, Skill] = {}
    artifacts: dict[str, Artifact] = {}
    publications: dict[str, Publication] = {}
    repertoires: dict[str, list[str]] = {}  # what each agent knows, beside what is published
    breaches: dict[str, list[dict[str, float]]] = {}  # by kind, readings on which a real run broke a property
    built: int = 0

    def write(self, ctx: Context, kind: str, source: str, claim: str = "") -> str:
        """Give a new skill's id, or refuse with the program's errors or a counterexample to a property."""
        machining.vouch(ctx, self, kind, source, claim)
        return _add(self, ctx, kind, source, claim, None).id

    def fork(self, ctx: Context, skill: str, source: str, claim: str = "") -> str:
        """As `write`, for a revision of a skill that the actor knows. It inherits no status."""
        machining.vouch(ctx, self, skill, source, claim)
        parent = _known(self, ctx.actor, skill)
        return _add(self, ctx, parent.kind, source, claim, parent).id

    def test(self, ctx: Context, skill: str) -> dict:
        """Run the kind's trials. A skill that passes them is tried on held-out seeds too, and verified if it passes."""
        machining.vouch(ctx, self, skill)
        found = _sound(self, ctx, _known(self, ctx.actor, skill))
        require(machining.terms(ctx, found.kind)["threshold"] is not None, f"there is no trial for a {found.kind}")
        _measure(ctx, found)
        records = [taken.id for taken in found.measurements if not taken.stale]
        return {"skill": found.id, "status": found.status, "score": found.score, "records": records}

    def build(self, ctx: Context, skill: str, site: str) -> str:
        """Give a new artifact's id. It runs from this tick on, and outlives its builder."""
        machining.vouch(ctx, self, skill, site)
        found = _installable(self, ctx, skill)
        self.built += 1
        name = f"a{self.built}"
        self.artifacts[name] = Artifact(name, found.kind, site, found.id, ctx.actor, ctx.tick)
        return name

    def install(self, ctx: Context, artifact: str, skill: str) -> None:
        """Give an artifact another program, and clear its memory cells."""
        machining.vouch(ctx, self, artifact, skill)
        target, found = _artifact(self, artifact), _installable(self, ctx, skill)
        require(found.kind == target.kind, f"that skill is for a {found.kind}, and {artifact} is a {target.kind}")
        target.skill, target.memory, target.halted = found.id, {}, None

    def inspect(self, ctx: Context, artifact: str) -> str:
        """The actor learns the skill that an artifact runs. Gives its id."""
        machining.vouch(ctx, self, artifact)
        skill = _artifact(self, artifact).skill
        _learn(self, ctx.actor, self.skills[skill])
        return skill

    def teach(self, ctx: Context, pupil: str, skill: str) -> None:
        """The pupil learns it just as it stands: teaching proves nothing."""
        machining.vouch(ctx, self, pupil, skill)
        _learn(self, pupil, _known(self, ctx.actor, skill))

    def dismantle(self, ctx: Context, artifact: str) -> None:
        machining.vouch(ctx, self, artifact)
        del self.artifacts[_artifact(self, artifact).id]

    def publish(self, ctx: Context, skill: str, cites: list[str], claim: str = "") -> str:
        """Everyone learns it. `cites` names at least one record: a measurement, a skill or a publication."""
        machining.vouch(ctx, self, skill, claim, *_names(cites))
        found = _known(self, ctx.actor, skill)
        require(not found.published, f"{skill} is already published")
        require(len(cites) > 0, "a publication must cite a record, such as one that a test gave")
        for record in cites:
            require(_exists(self, ctx.actor, record), f"you know of no record {record[:40]!r}")
        return _publish(self, ctx, found, list(dict.fromkeys(cites)), claim)

    def inherit(self, newcomer: str, elders: list[str], most: int = 1) -> list[str]:
        """A newcomer learns, of each kind, the elders' measured skills that performed best."""
        _texts(newcomer, *_names(elders))
        names = {name: None for elder in elders for name in self.repertoires.get(elder, [])}
        proven = [
            skill for skill in map(self.skills.get, names) if skill and skill.score is not None and not skill.flawed
        ]
        chosen = _best_of_each_kind(sorted(proven, key=_performance, reverse=True), most)
        for skill in chosen:
            _learn(self, newcomer, skill)
        return [skill.id for skill in chosen]

    def forget(self, agent: str) -> None:
        """For an agent who leaves. Its skills and artifacts stay."""
        _texts(agent)
        for name in self.repertoires.pop(agent, []):
            self.skills[name].knowers.discard(agent)

    def knows(self, agent: str, skill: str) -> bool:
        _texts(agent, skill)
        return skill in self.skills and (self.skills[skill].published or agent in self.skills[skill].knowers)

    def known(self, agent: str, most: int = 3) -> list[dict]:
        """For a view: of each kind, the best skills that the agent knows; and its newest, if that is not among them."""
        _texts(agent)
        own = self.repertoires.get(agent, [])
        names = _repertoire(self, agent)
        best = _best_of_each_kind(sorted((self.skills[name] for name in names), key=_merit, reverse=True), most)
        return [self.describe(name) for name in dict.fromkeys([*(skill.id for skill in best), *own[-1:]])]

    def describe(self, skill: str) -> dict:
        """In a view, it is a fault unless the viewer knows the skill. In an action, ask `knows` first."""
        _texts(skill)
        found = self.skills[skill]
        shown = {"id": found.id, "kind": found.kind, "author": found.author, "status": found.status}
        facts = {"score": found.score, "source": found.source, "published": found.published, "flaw": found.flaw}
        return {**shown, **facts, "author_claims": found.claim}

    def at(self, site: str) -> list[Artifact]:
        _texts(site)
        return [artifact for artifact in self.artifacts.values() if artifact.site == site]

    def manual(self, ctx: Context) -> str:
        """For a brief: the language, and each kind's sensors, actuators and properties."""
        return machining.manual(ctx)

    # The kernel calls the rest.

    def _remember(self, artifact: Artifact, cells: dict[str, float]) -> None:
        artifact.memory = cells

    def _refute(self, ctx: Context, culprit: Skill, readings: dict[str, float], flaw: str) -> None:
        """The flaw is the program's, whoever has written it or will."""
        known = self.breaches.setdefault(culprit.kind, [])
        known.append(readings)
        del known[:-MOST_BREACHES]
        twins = [s for s in self.skills.values() if s.kind == culprit.kind and s.program == culprit.program]
        for skill in twins:
            skill.flaw, skill.flawed, skill.status = flaw, True, "claimed" if skill.score is None else "measured"
        names = {skill.id for skill in twins}
        for artifact in self.artifacts.values():
            if artifact.skill in names:
                _halt(ctx, artifact, "its program broke a property")

    def _recheck(self, ctx: Context, kind: str) -> None:
        for skill in self.skills.values():
            if skill.kind == kind:
                skill.status, skill.score = "claimed", None
                skill.examined, skill.flaw, skill.flawed = False, None, False
                for taken in skill.measurements:
                    taken.stale = True
        for artifact in self.artifacts.values():
            if artifact.kind == kind and _examined(self, ctx, self.skills[artifact.skill]).flawed:
                _halt(ctx, artifact, "its program does not fit the kind as it is now")
            elif artifact.kind == kind:
                artifact.halted = None

    def _adopt(self, ctx: Context, kind: str, source: str, claim: str, origin: str | None, pupils: list[str]) -> None:
        skill = _sound(self, ctx, _add(self, ctx, kind, source, claim, None))
        skill.origin = skill.origin or origin
        if machining.terms(ctx, kind)["threshold"] is not None:
            _measure(ctx, skill)
        for pupil in pupils:
            _learn(self, pupil, skill)
        if not (pupils or skill.published):
            _publish(self, ctx, skill, [taken.id for taken in skill.measurements] or [skill.id], claim)
        ctx.emit(f"a person has added the {kind} skill {skill.id}", to=pupils or None, skill=skill.id)

    def _knock_out(self, ctx: Context, artifacts: list[str]) -> None:
        for name in artifacts:
            _artifact(self, name).halted = "it is knocked out"


def _texts(*texts: str) -> None:
    for text in texts:
        if type(text) is not str:
            raise TypeError("a Workshop takes names as str")


def _names(given: list[str]) -> list[str]:
    if not isinstance(given, (list, tuple, set, dict)):
        raise TypeError("a Workshop takes several names as a list")
    return given


def _known(workshop: Workshop, agent: str | None, skill: str) -> Skill:
    is_known = skill in workshop.skills if agent is None else workshop.knows(agent, skill)
    require(is_known, f"you know no skill {skill[:40]!r}")
    return workshop.skills[skill]


def _repertoire(workshop: Workshop, agent: str | None) -> list[str]:
    if agent is None:
        return list(workshop.skills)
    published = [found.skill for found in workshop.publications.values()]
    return list(dict.fromkeys(workshop.repertoires.get(agent, []) + published))


def _artifact(workshop: Workshop, name: str) -> Artifact:
    require(name in workshop.artifacts, f"there is no artifact {name[:40]!r}")
    return workshop.artifacts[name]


def _learn(workshop: Workshop, agent: str | None, skill: Skill) -> None:
    if agent is not None and agent not in skill.knowers:
        skill.knowers.add(agent)
        workshop.repertoires.setdefault(agent, []).append(skill.id)


def _add(workshop: Workshop, ctx: Context, kind: str, source: str, claim: str, parent: Skill | None) -> Skill:
    require(len(claim) <= LONGEST_CLAIM, f"a claim has at most {LONGEST_CLAIM} characters")
    found = machining.examine(ctx, kind, source, workshop.breaches.get(kind, []))
    require(found["flaw"] is None, found["flaw"])
    is_changed = parent is None or _examined(workshop, ctx, parent).program != found["program"]
    require(is_changed, "that is the same program as its parent")
    parent_id = None if parent is None else parent.id
    name = machining.address(kind, found["program"], parent_id, ctx.actor)
    while name in workshop.skills and _examined(workshop, ctx, workshop.skills[name]).program != found["program"]:
        name = machining.address(name)
    if name not in workshop.skills:
        diff = "" if parent is None else machining.difference(ctx, kind, parent.source, found["source"])
        made = Skill(name, kind, found["program"], parent_id, ctx.actor, None, ctx.tick, found["source"], diff, claim)
        workshop.skills[name] = made
    _learn(workshop, ctx.actor, workshop.skills[name])
    return workshop.skills[name]


def _examined(workshop: Workshop, ctx: Context, skill: Skill) -> Skill:
    """A patch can turn a local name into a sensor or an actuator, so the same source may now be another program."""
    if not skill.examined:
        found = machining.examine(ctx, skill.kind, skill.source, workshop.breaches.get(skill.kind, []))
        skill.examined, skill.flaw, skill.flawed = True, found["flaw"], found["flaw"] is not None
        skill.program = found["program"]
    return skill


def _sound(workshop: Workshop, ctx: Context, skill: Skill) -> Skill:
    require(not _examined(workshop, ctx, skill).flawed, f"{skill.id} cannot be used: {skill.flaw}")
    return skill


def _installable(workshop: Workshop, ctx: Context, skill: str) -> Skill:
    found = _sound(workshop, ctx, _known(workshop, ctx.actor, skill))
    if machining.terms(ctx, found.kind)["needs_test"] and found.score is None:
        twins = [workshop.skills[name] for name in _repertoire(workshop, ctx.actor)]
        tested = any((s.kind, s.program) == (found.kind, found.program) and s.score is not None for s in twins)
        require(tested, f"a {found.kind} needs a test of this exact program first")
    return found


def _measure(ctx: Context, skill: Skill) -> None:
    """Testing again would meet the same seeds, so it adds nothing."""
    if skill.score is None:
        terms = machining.terms(ctx, skill.kind)
        skill.score, skill.status = _worst_trial(ctx, skill, False, terms), "measured"
        if skill.score >= terms["threshold"] and _worst_trial(ctx, skill, True, terms) >= terms["threshold"]:
            skill.status = "verified"


def _worst_trial(ctx: Context, skill: Skill, held_out: bool, terms: dict) -> float:
    scores = machining.measure(ctx, skill.kind, skill.source, held_out)
    for trial, score in scores.items():
        name = f"{skill.id}/{len(skill.measurements) + 1}"
        taken = Measurement(name, trial, held_out, score, ctx.tick, ctx.actor, terms["world"], terms["seed"])
        skill.measurements.append(taken)
    return min(scores.values())


def _exists(workshop: Workshop, agent: str | None, record: str) -> bool:
    name = record.partition("/")[0]
    if name not in workshop.skills or not (agent is None or workshop.knows(agent, name)):
        return record in workshop.publications
    return record == name or any(taken.id == record for taken in workshop.skills[name].measurements)


def _publish(workshop: Workshop, ctx: Context, skill: Skill, cites: list[str], claim: str) -> str:
    require(len(claim) <= LONGEST_CLAIM, f"a claim has at most {LONGEST_CLAIM} characters")
    name = f"p{len(workshop.publications) + 1}"
    workshop.publications[name] = Publication(name, skill.id, ctx.actor, ctx.tick, claim, cites)
    skill.published = True
    return name


def _halt(ctx: Context, artifact: Artifact, why: str) -> None:
    if artifact.halted is None:
        to = [] if artifact.builder is None else [artifact.builder]
        ctx.emit(f"the {artifact.kind} {artifact.id} has halted: {why}", to=to, artifact=artifact.id)
    artifact.halted = why


def _merit(skill: Skill) -> tuple:
    return skill.status == "verified", not skill.flawed, skill.score is not None, skill.score or 0.0


def _performance(skill: Skill) -> tuple:
    """Verified skills come first, by their held-out scores. How often one was measured counts for nothing."""
    held_out = [taken.score for taken in skill.measurements if taken.held_out and not taken.stale]
    return skill.status == "verified", min(held_out) if skill.status == "verified" else skill.score


def _best_of_each_kind(ranked: list[Skill], most: int) -> list[Skill]:
    if type(most) is not int or most < 0:
        raise ValueError("most must be a whole number, 0 or more")
    kinds = dict.fromkeys(skill.kind for skill in ranked)
    return [skill for kind in kinds for skill in [found for found in ranked if found.kind == kind][:most]]
