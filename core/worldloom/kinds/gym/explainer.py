"""What a Gymnasium environment's states and observations mean, for the analysis that all kinds share."""

from collections.abc import Sequence
from dataclasses import replace

from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.kinds.gym.scene import build_scene
from worldloom.worlds.explainer import Explainer, WorldMoment
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import GymStage, Scene
from worldloom.worlds.traces import EpisodeTrace, TraceFrame


class GymExplainer(Explainer[GymUniverse]):
    def with_observation(self, scene: Scene, observation: Floats) -> Scene:
        stage = scene.stage
        assert isinstance(stage, GymStage)
        shown, gauges = build_scene(self.universe, observation, stage.picture, stage.note, stage.score)
        return replace(scene, stage=replace(shown, note=stage.note), gauges=gauges)

    def trace(self, moments: Sequence[WorldMoment]) -> EpisodeTrace:
        frames = []
        for moment in moments:
            scene, ending = moment.scene.stage, int(moment.state["endings"][0])
            assert isinstance(scene, GymStage)
            picture = scene.picture if not (self.universe.is_deterministic or scene.note) else None
            observation = moment.state["observations"][0]  # A what-if may have edited the moment's own.
            frames.append(
                TraceFrame(observation, moment.action_mask, moment.scene.reward, scene.score, ending, picture)
            )
        return EpisodeTrace(int(moments[-1].state["seeds"][0]), moments[-1].state["actions"][0], frames)
