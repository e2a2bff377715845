import pytest

from worldloom_studio.models.jobs.engine_loader import EngineLoader


@pytest.fixture(scope="session")
def engine():
    """Loaded once for all the studios of the test session."""
    engine = EngineLoader()
    engine.wait()
    assert engine.succeeded, engine.error
    return engine


@pytest.fixture(scope="session")
def planner(engine):
    """The engine has compiled the planner, which on a fresh machine takes longer than a test waits for anything."""
    for _ in engine.await_planner():
        pass


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The folder that the studio puts its runs in. Its settings go beside it."""
    monkeypatch.setenv("WORLDLOOM_SETTINGS", str(tmp_path / "settings"))
    monkeypatch.setenv("WORLDLOOM_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"
