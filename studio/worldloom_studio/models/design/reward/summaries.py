"""What the Reward tab shows for any kind: a summary with sliders for each part, the terms' titles, and novelty."""

from dataclasses import dataclass

from worldloom.universe import Universe
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.intrinsic import Intrinsic
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.kind_hooks import kind_hook

REWARD: PackPath = ("drive_as_code", "drive_as_code")
INTRINSIC: PackPath = (*REWARD, "intrinsic")
_SIGNED = NumberRange(-1, 1)


@dataclass(frozen=True)
class TermKind:
    title: str
    pays: str
    """A phrase that follows "Pays"."""


INTRINSIC_STRATEGIES = {
    "none": TermKind("No novelty", "nothing for reaching what is new"),
    "count_based": TermKind("Counted visits", "for states that were seldom visited"),
    "rnd": TermKind("Unfamiliar (RND)", "for states that a second network has not yet learned"),
    "adaptive_rnd": TermKind("Fading RND", "for unfamiliar states, and less as survival steadies"),
    "icm": TermKind("Curiosity (ICM)", "for steps whose result the agent could not predict"),
}


@dataclass(frozen=True)
class RewardSlider:
    label: str
    path: PackPath
    value: float
    value_range: NumberRange = _SIGNED


@dataclass(frozen=True)
class RewardSummary:
    path: PackPath
    title: str
    description: str
    sliders: tuple[RewardSlider, ...] = ()


def term_titles(universe: Universe) -> list[str]:
    """Return a title for each of the universe's `reward_terms`, in order."""
    return kind_hook(universe.source.kind, "term_titles", _capitalised_terms)(universe)


def _capitalised_terms(universe: Universe) -> list[str]:
    return [name.capitalize() for name in universe.reward_terms]


def intrinsic_summary(intrinsic: Intrinsic) -> RewardSummary:
    kind = INTRINSIC_STRATEGIES[intrinsic.strategy]
    if intrinsic.strategy == "none":
        return RewardSummary(INTRINSIC, kind.title, f"Pays {kind.pays}.")
    weight = RewardSlider("weight", (*INTRINSIC, "base_weight"), intrinsic.base_weight, NumberRange(0, 1))
    return RewardSummary(
        INTRINSIC, kind.title, f"Pays {kind.pays}. The learner adds it, so the plots leave it out.", (weight,)
    )
