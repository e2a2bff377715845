"""Build the scenes and the Gymnasium `info` of a batch of towns."""

from typing import Any

import numpy as np

from worldloom.universe.town.rules import HOURS, NONE
from worldloom.universe.town.town import Town
from worldloom.worlds.scene import Gauge, Place, Scene, Space, TownStage
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.meters import shows_cue
from worldloom.worlds.town.space import in_reach
from worldloom.worlds.town.using import is_open


class Narrator:
    """Reads a batch's arrays, and turns them into scenes and `info` entries."""

    def __init__(self, town: Town, batch: Batch) -> None:
        self._town, self._batch = town, batch
        geometry, environment = town.geometry, town.pack.environment
        self._space = Space(
            kind="grid" if geometry.kind == "gridnd" else geometry.kind,
            low=geometry.low,
            high=geometry.high,
            wraps=geometry.boundary == "wrap",
            walls=geometry.walls,
            reach=geometry.reach,
            metric=geometry.metric,
            vision=environment.vision_range if environment.partial_observability else None,
        )
        self._cue_order = sorted(range(len(town.signs)), key=lambda index: -town.signs[index].specificity)

    def describe(self) -> dict[str, Any]:
        town, batch = self._town, self._batch
        meters = batch.slots[: len(town.meters), : len(batch.agents)].copy()
        return {
            "position": batch.position.astype(np.int64 if town.geometry.has_cells else np.float32),
            "meters": {meter.name: values for meter, values in zip(town.meters, meters, strict=True)},
        }

    def scene(self, w: int) -> Scene:
        town, rules, batch = self._town, self._town.rules, self._batch
        me = batch.agents[w]
        ending = me.ending if me.ending != NONE else 0 if me.step >= town.lifespan else None
        stage = TownStage(
            space=self._space,
            places=tuple(self._place(w, place) for place in range(len(rules.places))),
            agent=tuple(batch.position[w].tolist()),
            cues=tuple(town.signs[index].label for index in self._cue_order if shows_cue(rules, batch, w, index)),
        )
        values = batch.slots[: len(town.meters), w].tolist()
        return Scene(
            stage=stage,
            gauges=tuple(Gauge(m.name, value, m.color, m.icon) for m, value in zip(town.meters, values, strict=True)),
            step=int(me.step),
            lifespan=town.lifespan,
            hour=int(me.step % HOURS) if rules.clock else None,
            action=town.action_labels[me.action] if me.action != NONE else None,
            reward=float(me.reward),
            ending=None if ending is None else town.endings[ending].label,
            died=bool(me.ending != NONE),
        )

    def _place(self, w: int, place: int) -> Place:
        rules, batch = self._town.rules, self._batch
        me, number = batch.agents[w], rules.places[place].affordance
        progress = None
        if me.activity == place:
            progress = float(me.progress / rules.affordances[number].ticks)
        elif 0 < me.step == batch.history[w, number].used_at and in_reach(rules, batch, w, place):
            progress = 1.0
        look, position = self._town.affordances[number], tuple(batch.layout[w, place].tolist())
        return Place(look.name, look.icon, look.color, position, bool(is_open(rules, batch, w, place)), progress)
