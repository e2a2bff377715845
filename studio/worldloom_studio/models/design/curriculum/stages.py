"""Edits of a curriculum that take more than setting one value."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from worldloom.universe import PackSource, Universe, editing, load
from worldloom.universe.findings import PackPath
from worldloom.universe.relevance.settings import fill_defaults
from worldloom.universe.schema.curriculum import Curriculum, CurriculumType, Milestone, MilestoneMetric, Stage
from worldloom_studio.models.formatting import join_dotted, pluralise
from worldloom_studio.models.workspace.document import Document

CURRICULUM = ("training", "curriculum")
STAGES = (*CURRICULUM, "stages")
THRESHOLDS = ("survival_advance_threshold", "survival_retreat_threshold", "entropy_gate")

_DEFAULT_CONDITIONS: dict[MilestoneMetric, tuple[str, float]] = {
    "survival": ("above", 0.7),
    "success": ("above", 0.8),
    "return": ("above", 0),
    "entropy": ("below", 0.5),
    "steps": ("above", 500_000),
    "episodes": ("above", 5_000),
    "kept": ("above", 0.8),
}
"""The default condition to advance on, for each metric."""
_DEFAULT_RETREAT = {"metric": "survival", "below": 0.2}


def stages_of(curriculum: Curriculum, universe: Universe | None) -> Sequence[Stage]:
    """Return the stages of any kind of curriculum. An adversarial one has none until it has been compiled."""
    if curriculum.kind == "adversarial":
        return universe.stages if universe and universe.training.curriculum.kind == "adversarial" else ()
    return (
        curriculum.stages if curriculum.kind == "staged" else [Stage(name="Static", difficulty=curriculum.difficulty)]
    )


def effective_pack(pack: Any, universe: Universe | None) -> Any:
    """Return the pack with the thresholds that its adversarial curriculum leaves to the compiler filled in."""
    curriculum = pack.training.curriculum
    if curriculum.kind != "adversarial" or not (stages := stages_of(curriculum, universe)):
        return pack
    defaults = zip(THRESHOLDS, (stages[0].advance[0].above, stages[0].retreat[0].below), strict=False)
    unset = {key: round(value or 0, 4) for key, value in defaults if getattr(curriculum, key) is None}
    return replace(pack, training=fill_defaults(pack.training, curriculum=fill_defaults(curriculum, **unset)))


def set_curriculum_kind(document: Document, kind: CurriculumType) -> None:
    """Change the curriculum's type. The other types' settings stay in the text, for going back."""
    curriculum = _curriculum(document)
    if kind == "staged" and not curriculum.stages:
        convert_to_stages(document)
    elif kind != curriculum.kind:
        document.put((*CURRICULUM, "type"), kind)
        document.select((*CURRICULUM, "type"))


def convert_to_stages(document: Document) -> None:
    """Write out a static or adversarial curriculum as stages that train in the same way."""
    document.apply_edit("write out the stages", lambda source: _as_staged(source, _curriculum(document)), (*STAGES, 0))
    document.select((*STAGES, 0))


def add_stage(document: Document) -> None:
    """Append a stage. The one before gets a condition if it has none, or the new one could not be reached."""
    curriculum = _curriculum(document)

    def edit(source: PackSource) -> PackSource:
        source = source if curriculum.kind == "staged" else _as_staged(source, curriculum)
        stages = editing.raw_value(source, STAGES)
        names = (f"Stage {number}" for number in itertools.count(len(stages) + 1))
        name = next(name for name in names if all(stage.get("name") != name for stage in stages))
        if not stages[-1].get("advance"):
            source = editing.insert(source, (*STAGES, len(stages) - 1, "advance"), _default_condition("success"))
        return editing.insert(source, STAGES, {"name": name})

    document.apply_edit("add a stage", edit, STAGES)
    document.select((*STAGES, len(_curriculum(document).stages) - 1))


def move_stage(document: Document, index: int, to: int) -> None:
    document.move((*STAGES, index), to)
    document.select((*STAGES, to))


def remove_stage(document: Document, index: int) -> None:
    """Remove a stage. Removing the only one makes the curriculum static."""
    if (left := len(_curriculum(document).stages) - 1) > 0:
        document.remove((*STAGES, index))
        document.select((*STAGES, min(index, left - 1)))
    else:
        kind = (*CURRICULUM, "type")
        document.apply_edit("remove the stage", lambda s: editing.remove(editing.put(s, kind, "static"), STAGES), kind)
        document.select(CURRICULUM)


def add_condition(document: Document, path: PackPath, present: list[Milestone]) -> None:
    """Add a condition to the `advance` or `retreat` at `path`, on a metric that it does not test yet."""
    unused = [metric for metric in _DEFAULT_CONDITIONS if all(condition.metric != metric for condition in present)]
    first_retreat = path[-1] == "retreat" and not present
    document.insert(path, _DEFAULT_RETREAT if first_retreat else _default_condition(unused[0] if unused else "steps"))
    document.select((*path, len(present)))


def set_metric(document: Document, path: PackPath, condition: Milestone, metric: MilestoneMetric) -> None:
    """Change a condition's metric, and reset its threshold, which means nothing on another scale."""
    comparison = comparison_of(condition)

    def edit(source: PackSource) -> PackSource:
        return editing.put(
            editing.put(source, (*path, "metric"), metric), (*path, comparison), _DEFAULT_CONDITIONS[metric][1]
        )

    if metric != condition.metric:
        document.apply_edit("change the condition", edit, path)


def set_comparison(document: Document, path: PackPath, condition: Milestone, comparison: str) -> None:
    def edit(source: PackSource) -> PackSource:
        return editing.rename_key(
            editing.remove(source, (*path, comparison)), (*path, comparison_of(condition)), comparison
        )

    if comparison != comparison_of(condition):
        document.apply_edit("change the condition", edit, path)


def set_threshold(document: Document, path: PackPath, condition: Milestone, text: str) -> None:
    document.put((*path, comparison_of(condition)), text)


def comparison_of(condition: Milestone) -> str:
    return "above" if condition.below is None else "below"


def stage_summary(stage: Stage, *, is_last: bool, has_difficulty: bool) -> str:
    conditions = " and ".join(
        f"{condition.metric} {comparison_of(condition)} {getattr(condition, comparison_of(condition)):g}"
        for condition in stage.advance
    )
    return join_dotted(
        f"difficulty {stage.difficulty:g}" if has_difficulty else "",
        pluralise(len(stage.overrides), "override") if stage.overrides else "",
        "to the end" if is_last else f"until {conditions}" if conditions else "until you force the next",
    )


def _curriculum(document: Document) -> Curriculum:
    return document.draft.pack.training.curriculum


def _default_condition(metric: MilestoneMetric) -> dict[str, Any]:
    comparison, threshold = _DEFAULT_CONDITIONS[metric]
    return {"metric": metric, comparison: threshold}


def _as_staged(source: PackSource, curriculum: Curriculum) -> PackSource:
    """Return the pack with its curriculum written as stages. Any that it gave but did not use are kept, after those."""
    is_adversarial = curriculum.kind == "adversarial"
    only = {"name": "Stage 1"} | ({"difficulty": curriculum.difficulty} if source.kind.has_meters else {})
    stages = _adversarial_stages(source, curriculum) if is_adversarial else [only]
    source = editing.put(source, (*CURRICULUM, "type"), "staged")
    for index, stage in enumerate(stages):
        source = editing.insert(source, STAGES, stage, index)
    for key in THRESHOLDS if is_adversarial else ("difficulty",):
        source = editing.remove(source, (*CURRICULUM, key))
    return source


def _adversarial_stages(source: PackSource, curriculum: Curriculum) -> list[dict[str, Any]]:
    """Return an adversarial curriculum's stages as data. `min_steps_at_stage` holds for written stages too, so the
    conditions that stand for it are left out."""
    stages = [stage.model_dump(exclude_defaults=True) for stage in load(source).stages]
    for stage in stages if curriculum.min_steps_at_stage else []:
        stage["advance"].pop()
        stage["retreat"].pop()
    del stages[0]["retreat"], stages[-1]["advance"]
    return stages
