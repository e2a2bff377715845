"""Export a video of one episode of the agent in the live view."""

from collections.abc import Generator
from itertools import islice
from pathlib import Path

from worldloom_studio.models.camera import OrbitCamera
from worldloom_studio.models.train.playback import LivePlayback
from worldloom_studio.models.train.scene_buffer import MAX_BUFFERED_STEPS
from worldloom_studio.render.video import export_video
from worldloom_studio.theme import Theme


def export_watched_episode(
    playback: LivePlayback, path: Path, theme: Theme, camera: OrbitCamera
) -> Generator[float, None, None]:
    """Return a job's generator that replays the watched episode from its start and writes it as a video.

    The policy and the playback speed are fixed at the time of this call.
    """
    episode, speed, title = playback.replay_episode(), playback.speed, playback.universe.name

    def work() -> Generator[float, None, None]:
        scenes = []
        for scene in islice(episode, MAX_BUFFERED_STEPS + 1):
            scenes.append(scene)
            yield 0.0
        yield from export_video(scenes, path, steps_per_second=speed, title=title, theme=theme, outlook=camera)

    return work()
