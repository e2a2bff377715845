import gc

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from worldloom_studio.bench.window.soak import soak_window


def test_random_use_while_training_ends_without_an_error(qapp, runs, engine):
    gc.collect()
    soaked = soak_window("village", seed=1, seconds=120, max_actions=100, rest_seconds=0.03, engine=engine)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert soaked.errors == []
    assert soaked.actions_in_training > 0
