"""The context that the doctor's checks share: a town, its tuned planners, and the rollouts played so far."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from worldloom.jit.tables import Table
from worldloom.kinds.town.compiler.affordance_use import max_gains
from worldloom.kinds.town.doctor.baselines import play_planner
from worldloom.kinds.town.doctor.diagnosis import ExampleEpisode, Finding, FindingCode, Remedy
from worldloom.kinds.town.doctor.rollouts import RolloutStats, RolloutTask
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.parse import parse_pack

CheckTask = Generator[float, None, list[Finding]]
"""A running check. It yields its progress often, so that a caller can cancel, and returns its findings."""

_PROBE_EPISODES = 8
_MAX_PROBE_STEPS = 60_000
"""The steps that all the probes of one check may play, in a town of typical size."""


@dataclass
class DoctorContext:
    """The evidence that the checks read and add to, with helpers to play probes and build findings."""

    town: Town
    seed: int
    random_rollouts: RolloutStats
    constant_rollouts: RolloutStats
    """The rollouts of the constant action that lives longest."""
    greedy_constant_rollouts: RolloutStats
    """The rollouts of the constant action that earns most."""
    survival_planner: Planner
    survival_rollouts: RolloutStats
    reward_planner: Planner
    reward_rollouts: RolloutStats
    probes: list[RolloutStats] = field(default_factory=list)
    """Extra rollouts, each steered towards something that no other did."""
    notes: list[str] = field(default_factory=list)

    @property
    def all_rollouts(self) -> list[RolloutStats]:
        return [
            self.survival_rollouts,
            self.reward_rollouts,
            self.random_rollouts,
            self.constant_rollouts,
            self.greedy_constant_rollouts,
            *self.probes,
        ]

    @property
    def episodes(self) -> int:
        return sum(len(each.lengths) for each in set(self.all_rollouts))

    @property
    def max_probes(self) -> int:
        return max(4, int(_MAX_PROBE_STEPS / self.town.lifespan / self.survival_planner.step_cost))

    @cached_property
    def gains(self) -> list[dict[str, float]]:
        """The most that each affordance adds to each meter that it raises."""
        return [max_gains(affordance) for affordance in self.town.pack.affordances.affordances]

    def meter_min(self, meter: int) -> float:
        return min(float(each.meter_min[meter]) for each in self.all_rollouts)

    def meter_max(self, meter: int) -> float:
        return max(float(each.meter_max[meter]) for each in self.all_rollouts)

    def probe(self, parameters: Table, purpose: str) -> RolloutTask:
        """Play a few episodes with these heuristic parameters and no lookahead, and add them to `probes`."""
        planner = self.survival_planner.with_parameters(parameters)
        self.probes.append((yield from play_planner(planner, _PROBE_EPISODES, self.seed, 0, f"The planner, {purpose}")))
        return self.probes[-1]

    def finding(
        self,
        code: FindingCode,
        path: PackPath,
        message: str,
        evidence: Iterable[str],
        hint: str,
        example: ExampleEpisode,
        remedy: Remedy | None = None,
    ) -> Finding:
        """Build a finding, with the file, line and column of `path` in the pack's text."""
        file, (line, column) = self.town.source.file_name(str(path[0])), self._parsed_source.line_and_column(path)
        return Finding(code, message, tuple(evidence), hint, path, file, line, column, example, remedy)

    def meter_path(self, meter: int, key: str = "name") -> PackPath:
        names = [bar.name for bar in self.town.pack.bars.bars]
        return "bars", "bars", names.index(self.town.meters[meter].name), key

    @cached_property
    def _parsed_source(self) -> Findings:
        parse_pack(text := Findings(self.town.source))
        return text
