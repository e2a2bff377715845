from PySide6.QtCore import Qt

from worldloom_studio.models.inspect.inspection import EpisodeSource
from worldloom_studio.ui.inspect.panels import BrainPanel


def test_nothing_is_played_until_inspect_is_opened_and_then_any_source_can_be(open_window, trained):
    run = trained("ppo")
    user = open_window(run.path)
    inspection = user.studio.inspection
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.policy)
    assert (inspection.inspected, inspection.is_loading) == (None, False)

    user.press(Qt.Key.Key_3)
    user.until(lambda: inspection.inspected)
    assert inspection.inspected.episode.policy is not user.studio.training.snapshot.policy

    inspection.set_source(EpisodeSource(recording=1))
    user.until(lambda: user.window.status_bar.message.text().startswith("Recording 1"))
    assert inspection.timeline.last_index == run.recording(1).record.length

    inspection.set_source(EpisodeSource(recording=999))
    assert "has no recording 999" in user.notice()
    user.until(lambda: inspection.source == EpisodeSource(recording=1))


def test_an_empty_view_offers_training_and_a_pause_brings_the_newest_weights(open_window, write_pack):
    user = open_window(write_pack())
    inspection = user.studio.inspection
    user.press(Qt.Key.Key_3)
    user.click("Train", user.panel(BrainPanel))
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.steps)

    user.press(Qt.Key.Key_3)
    user.until(lambda: inspection.inspected)
    first = inspection.inspected.steps
    user.until(lambda: user.studio.training.snapshot.steps > first)
    assert inspection.inspected.steps == first
    user.click("Pause", user.window.top_bar)
    user.until(lambda: inspection.inspected.steps == user.studio.training.snapshot.steps > first)
