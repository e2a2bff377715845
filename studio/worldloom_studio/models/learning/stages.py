"""Edits of a curriculum that take more than setting one value."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from worldloom.universe import PackSource, Universe, editing, load
from worldloom.universe.findings import Path
from worldloom.universe.relevance import filled
from worldloom.universe.schema.curriculum import Curriculum, Kind, Metric, Milestone, Stage
from worldloom_studio.models.document import Document
from worldloom_studio.models.wording import counted, dotted

CURRICULUM = ("training", "curriculum")
STAGES = (*CURRICULUM, "stages")
THRESHOLDS = ("survival_advance_threshold", "survival_retreat_threshold", "entropy_gate")

_USUAL: dict[Metric, tuple[str, float]] = {
    "survival": ("above", 0.7),
    "success": ("above", 0.8),
    "return": ("above", 0),
    "entropy": ("below", 0.5),
    "steps": ("above", 500_000),
    "episodes": ("above", 5_000),
    "kept": ("above", 0.8),
}
"""The default condition to advance on, for each metric."""
_RETREAT = {"metric": "survival", "below": 0.2}


def listed(curriculum: Curriculum, universe: Universe | None) -> Sequence[Stage]:
    """Return the stages of any kind of curriculum. An adversarial one has none until it has been compiled."""
    if curriculum.kind == "adversarial":
        return universe.stages if universe and universe.training.curriculum.kind == "adversarial" else ()
    return (
        curriculum.stages if curriculum.kind == "staged" else [Stage(name="Static", difficulty=curriculum.difficulty)]
    )


def in_force(pack: Any, universe: Universe | None) -> Any:
    """Return the pack with the thresholds that its adversarial curriculum leaves to the compiler filled in."""
    curriculum = pack.training.curriculum
    if curriculum.kind != "adversarial" or not (ladder := listed(curriculum, universe)):
        return pack
    usual = zip(THRESHOLDS, (ladder[0].advance[0].above, ladder[0].retreat[0].below), strict=False)
    unset = {key: round(value or 0, 4) for key, value in usual if getattr(curriculum, key) is None}
    return replace(pack, training=filled(pack.training, curriculum=filled(curriculum, **unset)))


def choose_kind(document: Document, kind: Kind) -> None:
    """Change the curriculum's type. The other types' settings stay in the text, for going back."""
    curriculum = _curriculum(document)
    if kind == "staged" and not curriculum.stages:
        own_stages(document)
    elif kind != curriculum.kind:
        document.put((*CURRICULUM, "type"), kind)
        document.select((*CURRICULUM, "type"))


def own_stages(document: Document) -> None:
    """Write out a static or adversarial curriculum as stages that train in the same way."""
    document.change("write out the stages", lambda source: _written_out(source, _curriculum(document)), (*STAGES, 0))
    document.select((*STAGES, 0))


def add_stage(document: Document) -> None:
    """Append a stage. The one before gets a condition if it has none, or the new one could not be reached."""
    curriculum = _curriculum(document)

    def edit(source: PackSource) -> PackSource:
        source = source if curriculum.kind == "staged" else _written_out(source, curriculum)
        stages = editing.written(source, STAGES)
        names = (f"Stage {number}" for number in itertools.count(len(stages) + 1))
        name = next(name for name in names if all(stage.get("name") != name for stage in stages))
        if not stages[-1].get("advance"):
            source = editing.insert(source, (*STAGES, len(stages) - 1, "advance"), _usual("success"))
        return editing.insert(source, STAGES, {"name": name})

    document.change("add a stage", edit, STAGES)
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
        document.change("remove the stage", lambda s: editing.remove(editing.put(s, kind, "static"), STAGES), kind)
        document.select(CURRICULUM)


def add_condition(document: Document, path: Path, present: list[Milestone]) -> None:
    """Add a condition to the `advance` or `retreat` at `path`, on a metric that it does not test yet."""
    unused = [metric for metric in _USUAL if all(test.metric != metric for test in present)]
    first_retreat = path[-1] == "retreat" and not present
    document.insert(path, _RETREAT if first_retreat else _usual(unused[0] if unused else "steps"))
    document.select((*path, len(present)))


def choose_metric(document: Document, path: Path, test: Milestone, metric: Metric) -> None:
    """Change a condition's metric, and reset its threshold, which means nothing on another scale."""
    side = side_of(test)

    def edit(source: PackSource) -> PackSource:
        return editing.put(editing.put(source, (*path, "metric"), metric), (*path, side), _USUAL[metric][1])

    if metric != test.metric:
        document.change("change the condition", edit, path)


def choose_side(document: Document, path: Path, test: Milestone, side: str) -> None:
    def edit(source: PackSource) -> PackSource:
        return editing.rename_key(editing.remove(source, (*path, side)), (*path, side_of(test)), side)

    if side != side_of(test):
        document.change("change the condition", edit, path)


def set_threshold(document: Document, path: Path, test: Milestone, text: str) -> None:
    document.put((*path, side_of(test)), text)


def side_of(test: Milestone) -> str:
    return "above" if test.below is None else "below"


def summary(stage: Stage, *, is_last: bool, has_difficulty: bool) -> str:
    tests = " and ".join(f"{test.metric} {side_of(test)} {getattr(test, side_of(test)):g}" for test in stage.advance)
    return dotted(
        f"difficulty {stage.difficulty:g}" if has_difficulty else "",
        counted(len(stage.overrides), "override") if stage.overrides else "",
        "to the end" if is_last else f"until {tests}" if tests else "until you force the next",
    )


def _curriculum(document: Document) -> Curriculum:
    return document.draft.pack.training.curriculum


def _usual(metric: Metric) -> dict[str, Any]:
    side, threshold = _USUAL[metric]
    return {"metric": metric, side: threshold}


def _written_out(source: PackSource, curriculum: Curriculum) -> PackSource:
    """Return the pack with its curriculum written as stages. Any that it gave but did not use are kept, after those."""
    is_ladder = curriculum.kind == "adversarial"
    only = {"name": "Stage 1"} | ({"difficulty": curriculum.difficulty} if source.kind.has_meters else {})
    stages = _ladder(source, curriculum) if is_ladder else [only]
    source = editing.put(source, (*CURRICULUM, "type"), "staged")
    for index, stage in enumerate(stages):
        source = editing.insert(source, STAGES, stage, index)
    for key in THRESHOLDS if is_ladder else ("difficulty",):
        source = editing.remove(source, (*CURRICULUM, key))
    return source


def _ladder(source: PackSource, curriculum: Curriculum) -> list[dict[str, Any]]:
    """Return an adversarial curriculum's stages as data. `min_steps_at_stage` holds for written stages too, so the
    conditions that stand for it are left out."""
    stages = [stage.model_dump(exclude_defaults=True) for stage in load(source).stages]
    for stage in stages if curriculum.min_steps_at_stage else []:
        stage["advance"].pop()
        stage["retreat"].pop()
    del stages[0]["retreat"], stages[-1]["advance"]
    return stages
