"""The context that the doctor's checks share: a town, its tuned planners, and the rollouts played so far."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from worldloom.analysis.doctor.diagnosis import Code, Finding, Remedy, Witness
from worldloom.analysis.doctor.players import planning
from worldloom.analysis.doctor.plays import Play, Playing
from worldloom.search.planner import Planner
from worldloom.universe.findings import Findings, Path
from worldloom.universe.parse import parse
from worldloom.universe.town.rules import Table
from worldloom.universe.town.town import Town
from worldloom.universe.town.uses import gains

Checking = Generator[float, None, list[Finding]]
"""A running check. It yields its progress often, so that a caller can cancel, and returns its findings."""

_PROBE_EPISODES = 8
_MOST_PROBED_STEPS = 60_000
"""The steps that all the probes of one check may play, in a town of typical size."""


@dataclass
class Case:
    """The evidence that the checks read and add to, with helpers to play probes and build findings."""

    town: Town
    seed: int
    random: Play
    constant: Play
    """The rollouts of the constant action that lives longest."""
    greedy_constant: Play
    """The rollouts of the constant action that earns most."""
    survivor: Planner
    survival: Play
    earner: Planner
    reward: Play
    probes: list[Play] = field(default_factory=list)
    """Extra rollouts, each steered towards something that no other did."""
    notes: list[str] = field(default_factory=list)

    @property
    def plays(self) -> list[Play]:
        return [self.survival, self.reward, self.random, self.constant, self.greedy_constant, *self.probes]

    @property
    def episodes(self) -> int:
        return sum(len(each.lengths) for each in set(self.plays))

    @property
    def most_probes(self) -> int:
        return max(4, int(_MOST_PROBED_STEPS / self.town.lifespan / self.survivor.cost))

    @cached_property
    def gains(self) -> list[dict[str, float]]:
        """The most that each affordance adds to each meter that it raises."""
        return [gains(affordance) for affordance in self.town.pack.affordances.affordances]

    def lowest(self, meter: int) -> float:
        return min(float(each.lowest[meter]) for each in self.plays)

    def highest(self, meter: int) -> float:
        return max(float(each.highest[meter]) for each in self.plays)

    def probe(self, genes: Table, aim: str) -> Playing:
        """Play a few episodes with these heuristic parameters and no lookahead, and add them to `probes`."""
        planner = self.survivor.with_routine(genes)
        self.probes.append((yield from planning(planner, _PROBE_EPISODES, self.seed, 0, f"The planner, {aim}")))
        return self.probes[-1]

    def finding(
        self,
        code: Code,
        path: Path,
        message: str,
        evidence: Iterable[str],
        hint: str,
        witness: Witness,
        remedy: Remedy | None = None,
    ) -> Finding:
        """Build a finding, with the file, line and column of `path` in the pack's text."""
        file, (line, column) = self.town.source.file_name(str(path[0])), self._text.place_of(path)
        return Finding(code, message, tuple(evidence), hint, path, file, line, column, witness, remedy)

    def meter_path(self, meter: int, key: str = "name") -> Path:
        names = [bar.name for bar in self.town.pack.bars.bars]
        return "bars", "bars", names.index(self.town.meters[meter].name), key

    @cached_property
    def _text(self) -> Findings:
        parse(text := Findings(self.town.source))
        return text
