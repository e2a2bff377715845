"""Build the scenes and the Gymnasium `info` of a batch of towns."""

from typing import Any

import numpy as np

from worldloom.kinds.town.scene import TownScene, TownSpace
from worldloom.kinds.town.simulation.batch import TownBatch
from worldloom.kinds.town.simulation.interaction import is_open
from worldloom.kinds.town.simulation.meters import shows_cue
from worldloom.kinds.town.simulation.movement import in_reach
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE
from worldloom.kinds.town.universe import Town
from worldloom.worlds.scene import Gauge, Place, Scene


class TownSceneBuilder:
    """Reads a batch's arrays, and turns them into scenes and `info` entries."""

    def __init__(self, town: Town, batch: TownBatch) -> None:
        self._town, self._batch = town, batch
        geometry, environment = town.geometry, town.pack.environment
        self._space = TownSpace(
            kind="grid" if geometry.kind == "gridnd" else geometry.kind,
            low=geometry.low,
            high=geometry.high,
            wraps=geometry.boundary == "wrap",
            walls=geometry.walls,
            reach=geometry.reach,
            metric=geometry.metric,
            vision_range=environment.vision_range if environment.partial_observability else None,
        )
        self._cue_order = sorted(range(len(town.cues)), key=lambda index: -town.cues[index].specificity)

    def describe(self) -> dict[str, Any]:
        town, batch = self._town, self._batch
        meters = batch.slots[: len(town.meters), : len(batch.agents)].copy()
        return {
            "position": batch.position.astype(np.int64 if town.geometry.has_cells else np.float32),
            "meters": {meter.name: values for meter, values in zip(town.meters, meters, strict=True)},
        }

    def scene(self, w: int) -> Scene:
        town, rules, batch = self._town, self._town.rules, self._batch
        agent = batch.agents[w]
        ending = agent.ending if agent.ending != NONE else 0 if agent.step >= town.lifespan else None
        town_scene = TownScene(
            space=self._space,
            places=tuple(self._place(w, place) for place in range(len(rules.places))),
            agent=tuple(batch.position[w].tolist()),
            cues=tuple(town.cues[index].label for index in self._cue_order if shows_cue(rules, batch, w, index)),
        )
        values = batch.slots[: len(town.meters), w].tolist()
        return Scene(
            stage=town_scene,
            gauges=tuple(Gauge(m.name, value, m.color, m.icon) for m, value in zip(town.meters, values, strict=True)),
            step=int(agent.step),
            lifespan=town.lifespan,
            hour=int(agent.step % HOURS_PER_DAY) if rules.clock else None,
            action=town.action_labels[agent.action] if agent.action != NONE else None,
            reward=float(agent.reward),
            ending=None if ending is None else town.endings[ending].label,
            died=bool(agent.ending != NONE),
        )

    def _place(self, w: int, place: int) -> Place:
        rules, batch = self._town.rules, self._batch
        agent, affordance = batch.agents[w], rules.places[place].affordance
        progress = None
        if agent.activity == place:
            progress = float(agent.progress / rules.affordances[affordance].ticks)
        elif 0 < agent.step == batch.history[w, affordance].used_at and in_reach(rules, batch, w, place):
            progress = 1.0
        appearance, position = self._town.affordances[affordance], tuple(batch.layout[w, place].tolist())
        return Place(
            appearance.name,
            appearance.icon,
            appearance.color,
            position,
            bool(is_open(rules, batch, w, place)),
            progress,
        )
