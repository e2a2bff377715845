"""Film one episode of the watched agent."""

from collections.abc import Generator
from itertools import islice
from pathlib import Path

from worldloom_studio.models.outlook import Outlook
from worldloom_studio.models.playback import Playback
from worldloom_studio.models.reel import KEPT_STEPS
from worldloom_studio.render.video import export_video
from worldloom_studio.theme import Theme


def film(playback: Playback, path: Path, theme: Theme, outlook: Outlook) -> Generator[float, None, None]:
    """Work for a job. It replays the watched layout from the start, with the policy and the speed of this moment."""
    episode, speed, title = playback.again(), playback.speed, playback.universe.name

    def work() -> Generator[float, None, None]:
        scenes = []
        for scene in islice(episode, KEPT_STEPS + 1):
            scenes.append(scene)
            yield 0.0
        yield from export_video(scenes, path, steps_per_second=speed, title=title, theme=theme, outlook=outlook)

    return work()
