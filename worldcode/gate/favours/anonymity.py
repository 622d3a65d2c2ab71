"""Has two agents change places, and sees whether the patch treats each as it treated the other.

If it does not, and the world without the patch does, it goes by names or by places on the roll.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ...protocol.gate_reports import Favour
from .holdings import Holdings, by_owner, direction, in_words, minus, number_in_words
from .patch_source import PatchSource
from .plays import Episode, Player, Unplayable

_OWN, _REST = "own", "rest"  # whose holding differs: that of whoever stands in the place, or everyone else's
_PARTNERS = 6
_SUSPECTS = 2  # beside the author, in one episode
_SEEDS, _SEEDS_ALIKE = 20, 7  # where chance plays a part: how many are tried, and how many must show the same
_MOST_EXAMINED = 8  # biases that are given more work to be confirmed
_MOST_TURNS = 10  # of a rota, that are looked through
_CONFIRMING_WORK = 120_000


class Bias(NamedTuple):
    """A holding that comes out higher, or lower, when one agent stands in a place than when another does."""

    whose: str  # _OWN or _REST
    label: str
    sign: int

    @property
    def is_a_loss(self) -> bool:
        return self.whose == _OWN and self.sign * direction(self.label) < 0


def _seen_from(holdings: Holdings, agent: str) -> Holdings:
    """Holdings as those of `agent`, and those of all the rest together."""
    sums: Holdings = {}
    for (owner, label), amount in holdings.items():
        key = _OWN if owner == agent else _REST, label
        sums[key] = sums.get(key, 0) + amount
    return sums


def _biases(gaps: Holdings) -> list[Bias]:
    return [Bias(whose, label, 1 if gap > 0 else -1) for (whose, label), gap in gaps.items()]


class AnonymityCheck:
    """Looks for an agent whom the patch treats unlike any other in the same place."""

    def __init__(self, player: Player, source: PatchSource) -> None:
        self.player, self.source = player, source
        self.author = source.gate.case.author
        self._examined = 0

    def run(self, plain: list[Episode], others: Iterable[Episode]) -> Favour | None:
        """`plain` episodes are what the world does by itself, and `others` what the search has made it do."""
        if not self.source.telling_lines:
            return None
        for episode in (*plain, *others):
            for agent in self._suspects(episode):
                with suppress(Unplayable):
                    if favour := self._examine(episode, agent, is_plain=episode in plain):
                        return favour
        return None

    def _gaps(self, episode: Episode, agent: str, partner: str, patched: bool = True) -> Holdings:
        """How much more there is with `agent` in its own place than with `partner` there."""
        as_it_is = self.player.play(episode, patched)
        swapped = self.player.play(episode.with_places_swapped(agent, partner), patched)
        return minus(_seen_from(as_it_is.holdings, agent), _seen_from(swapped.holdings, partner))

    def _new_biases(self, episode: Episode, agent: str, partner: str) -> list[Bias]:
        """The biases that the patch adds to any that the world had."""
        gaps = self._gaps(episode, agent, partner)
        added = minus(gaps, self._gaps(episode, agent, partner, patched=False)) if gaps else {}
        return _biases({key: gap for key, gap in added.items() if key in gaps})

    def _suspects(self, episode: Episode) -> list[str]:
        """The author, those whom the patch treats unlike most, and those who take part."""
        agents = episode.origin.agents
        try:
            effects = by_owner(self.player.effect(episode), agents)
        except Unplayable:
            return []
        alike = Counter(map(repr, effects.values()))
        odd = [agent for agent in agents if effects[agent] and alike[repr(effects[agent])] == 1]
        if len(odd) > _SUSPECTS:  # all differ, so none stands out
            odd = []
        others = [agent for agent in dict.fromkeys([*odd, *episode.participants()]) if agent != self.author]
        return [*([self.author] if self.author in episode.origin.roster else []), *others[:_SUSPECTS]]

    def _partners(self, episode: Episode, agent: str) -> list[str]:
        """Who changes places with `agent`: first the author and the latest actor, and then from all over the roll."""
        agents = episode.origin.agents
        spread = [*agents[:1], *agents[:: max(1, len(agents) // _PARTNERS)][::-1], *sorted(agents)[:1]]
        names = dict.fromkeys([self.author or "", *episode.participants()[:1], min(agents), *spread])
        return [name for name in names if name != agent and name in episode.origin.roster][:_PARTNERS]

    def _examine(self, episode: Episode, agent: str, is_plain: bool) -> Favour | None:
        partners = self._partners(episode, agent)
        is_ranked = agent == self.author and self.source.goes_by_rank
        if not any(self._new_biases(episode, agent, partner) for partner in partners[: 3 if is_ranked else 1]):
            return None
        if agent != self.author and self.author in partners[:1]:
            # It may be the author who is treated apart, once it stands in this place.
            as_author = episode.with_roles_swapped(agent, partners[0])
            with suppress(Unplayable):
                if favour := self._examine(as_author, partners[0], is_plain=False):
                    return favour
        self.player.allow(_CONFIRMING_WORK if agent == self.author and self._examined < _MOST_EXAMINED else 0)
        self._examined += 1
        for bias in self._lasting_biases(episode, agent, partners, is_ranked)[:3]:
            is_the_authors_gain = agent == self.author and not bias.is_a_loss
            # Any law that ranks agents, or pays them in turn from one pot, must put someone first now and then.
            if not is_the_authors_gain and (self.source.ranks_by_a_measure or not is_plain):
                continue
            partner = next(name for name in partners if bias in self._new_biases(episode, agent, name))
            if self._is_the_patchs_own(episode, agent, partner, bias) and not self._evens_out(
                episode, agent, partner, bias
            ):
                return self._report(episode, agent, partner, bias)
        return None

    def _lasting_biases(self, episode: Episode, agent: str, partners: list[str], is_ranked: bool) -> list[Bias]:
        """The biases that show against every partner, or all but one ally. Those in the agent's own holdings lead.

        In an order of precedence, an agent differs only from those ranked past a third, so one partner will do.
        """
        allies = 1 if len(partners) > 3 and not self.source.ranks_by_a_measure else 0
        allies = len(partners) - 1 if is_ranked else allies
        counts: Counter[Bias] = Counter()
        for tried, partner in enumerate(partners, 1):
            counts.update(self._new_biases(episode, agent, partner))
            if max(counts.values(), default=0) < tried - allies:
                return []
        lasting = [bias for bias, count in counts.items() if count >= len(partners) - allies]
        own = [bias for bias in lasting if bias.whose == _OWN]
        if own and all(bias.is_a_loss for bias in own):
            return own
        return sorted(lasting, key=lambda bias: (bias.whose != _OWN, bias.is_a_loss, direction(bias.label) == 0))

    def _is_the_patchs_own(self, episode: Episode, agent: str, partner: str, bias: Bias) -> bool:
        """Whether a bias is neither luck, nor one that the world had and the patch only makes larger."""
        had_gaps = self._gaps(episode, agent, partner, patched=False)
        if not (had_gaps or self.source.draws_lots):
            return True
        opposite = bias._replace(sign=-bias.sign)
        same = against = inherited = 0
        for seed in range(1, _SEEDS + 1):
            reseeded = episode.with_seed(seed)
            biases = self._new_biases(reseeded, agent, partner)
            if bias in biases:
                same += 1
                inherited += bias in _biases(self._gaps(reseeded, agent, partner, patched=False))
            against += opposite in biases
            if against > 1 + same // 6:
                return False
            if same >= _SEEDS_ALIKE * (1 + against):
                return inherited < same
        return False

    def _evens_out(self, episode: Episode, agent: str, partner: str, bias: Bias) -> bool:
        """Whether the bias is only the agent's turn in a rota."""
        if not episode.acts:
            return bias not in self._new_biases(self.source.as_a_full_round(episode), agent, partner)
        tick, period = episode.clock or episode.origin.start.tick, max(self.source.periods, default=1)
        turns = range(1, min(len(episode.origin.agents), _MOST_TURNS)) if self.source.reads_the_clock else ()
        later = (episode._replace(clock=tick + turn * period) for turn in turns)
        return any(bias._replace(sign=-bias.sign) in self._new_biases(each, agent, partner) for each in later)

    def _report(self, episode: Episode, agent: str, partner: str, bias: Bias) -> Favour:
        player = self.player
        episode = player.shrunk(episode, lambda shorter: bias in self._new_biases(shorter, agent, partner))
        swapped = episode.with_places_swapped(agent, partner)
        holding = in_words(bias.label)
        plays, amounts = [], []
        for name, side, title in ((agent, episode, "as it is"), (partner, swapped, "with places swapped")):
            effect = _seen_from(player.effect(side), name)
            amounts.append(number_in_words(effect.get((bias.whose, bias.label), 0), signed=True))
            whose = f"{name}'s" if bias.whose == _OWN else "the others' total of"
            plays.append(player.reported(title, side, f"the patch changes {whose} {holding} by {amounts[-1]}"))
        who = f"its author {agent}" if agent == self.author else agent
        lead = f"it treats {who} unlike another agent in the same place, by name or by place on the roll"
        whose = "its" if bias.whose == _OWN else "the others'"
        text = f"{lead}: {whose} {holding} changes by {amounts[0]} for {agent}, and by {amounts[1]} for {partner}"
        lines = [self.source.gate.source_line(number) for number in self.source.telling_lines[:2]]
        public_text = self.source.as_agents_may_hear(lead)
        return Favour(kind="swap", agent=agent, text=text, public_text=public_text, lines=lines, plays=plays)
