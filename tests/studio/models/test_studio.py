import time

import pytest

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.training import Trainer, train
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train import status
from worldloom_studio.models.train.session import SessionPhase


@pytest.fixture
def studio(write_pack, runs, engine):
    studio = Studio(write_pack(), engine=engine)
    studio.doctor.set_automatic(False)
    yield studio
    studio.close()


def until(studio, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, studio.workspace.notice
        time.sleep(0.01)
        studio.poll()


def train_a_little(studio):
    studio.training.train()
    before = studio.training.snapshot.steps if studio.training.snapshot else 0
    until(studio, lambda: studio.training.snapshot and studio.training.snapshot.steps > before)


def pause(studio):
    """Returns the steps at which training came to rest."""
    paused_at = time.time()
    studio.training.pause()
    until(studio, lambda: studio.training.snapshot.progress.saved_at >= paused_at)
    return studio.training.snapshot.steps


def edit(studio, old, new):
    studio.workspace.document.set_text("bars.yaml", studio.workspace.document.content("bars.yaml").replace(old, new))


def test_nothing_is_written_before_training(studio, runs):
    studio.poll()

    assert status.run_status(studio.workspace, studio.engine, studio.training)[0] == "Ready"
    assert "at random" in status.policy_caption(studio.training)
    assert not runs.exists()


def test_pausing_saves_and_training_goes_on_in_the_same_run(studio, runs):
    train_a_little(studio)

    steps = pause(studio)
    assert Run.open(runs / "pack-1").checkpoint().steps == steps
    assert studio.live_preview.playback.actor is studio.training.snapshot.policy

    studio.training.train()
    until(studio, lambda: studio.training.snapshot.steps > steps)
    assert [run.name for run in runs.iterdir()] == ["pack-1"]


def test_each_step_adds_one_point_and_moves_the_agent_once(studio):
    for count in (1, 2):
        studio.training.step()
        until(
            studio,
            lambda count=count: (
                studio.training.snapshot and len(studio.training.snapshot.metric("seconds").steps) >= count
            ),
        )

        assert len(studio.training.snapshot.metric("seconds").steps) == studio.live_preview.playback.step == count
        assert studio.training.session.phase is SessionPhase.PAUSED


def test_stopping_saves_the_run_and_train_then_starts_another(studio, runs):
    train_a_little(studio)

    studio.training.stop()
    until(studio, lambda: studio.workspace.notice)

    assert studio.workspace.notice.folder == runs / "pack-1"
    assert Run.open(runs / "pack-1").checkpoint().steps == studio.training.snapshot.steps
    assert studio.live_preview.playback.actor is studio.training.snapshot.policy
    train_a_little(studio)
    assert studio.training.snapshot.path == runs / "pack-2"


def test_train_takes_the_edits_into_the_paused_run(studio, runs):
    train_a_little(studio)
    pause(studio)
    edit(studio, "bars:", "bars:  # a comment changes nothing")
    train_a_little(studio)
    pause(studio)
    assert studio.training.run.pack_versions() == [1]

    edit(studio, "0.0625", "0.125")
    train_a_little(studio)

    assert b"0.125" in Run.open(runs / "pack-1").universe().source.files["bars.yaml"]
    assert studio.workspace.document.unsaved_files == ["bars.yaml"]


def test_another_learner_starts_a_new_run(studio):
    train_a_little(studio)
    pause(studio)

    studio.training.change_setup(learner="dqn")
    train_a_little(studio)

    assert (studio.training.snapshot.path.name, studio.training.run.algorithm) == ("pack-2", "dqn")


def test_broken_text_is_not_trained_and_the_last_good_world_stays(studio, runs):
    edit(studio, "0.0625", "lots")

    with pytest.raises(WorldloomError, match="has errors"):
        studio.training.train()

    assert studio.workspace.checker.universe is not None
    assert status.problem_count(studio.workspace) == "1 error"
    assert not runs.exists()


def test_an_opened_run_shows_its_curves_and_policy_and_can_be_continued(studio, write_pack, tmp_path, runs):
    run = train(write_pack(), out=tmp_path / "earlier", steps=20_000)
    steps = run.checkpoint().steps

    studio.workspace.open(run.path)
    until(
        studio,
        lambda: studio.training.snapshot and studio.live_preview.playback.actor is studio.training.snapshot.policy,
    )

    assert studio.training.session.phase is SessionPhase.PAUSED
    assert len(studio.training.snapshot.metric("survival").steps) > 0
    assert studio.workspace.document.saves_as_copy
    studio.training.train()
    until(studio, lambda: studio.training.snapshot.steps > steps)
    studio.close()
    assert run.checkpoint().steps > steps
    assert not runs.exists()


def test_a_run_that_is_being_trained_elsewhere_is_refused_with_a_notice(studio, tmp_path):
    with Trainer.start(studio.workspace.checker.universe, tmp_path / "busy"):
        studio.workspace.open(tmp_path / "busy")
        studio.training.train()
        until(studio, lambda: studio.workspace.notice)

    assert studio.workspace.notice.is_error
    assert not studio.workspace.notice.detail
    assert studio.training.snapshot.policy is not None


def test_a_run_finishes_at_the_packs_own_budget(studio, write_pack):
    studio.workspace.open(write_pack(training={"training": {"max_episodes": 50}}))

    studio.training.train()
    until(studio, lambda: studio.workspace.notice)

    assert studio.training.session.phase is SessionPhase.FINISHED
    assert "max_episodes" in studio.workspace.notice.text


def test_a_runs_folder_that_cannot_be_made_is_reported(studio, runs):
    runs.write_text("a file in the way")

    studio.training.train()
    until(studio, lambda: studio.workspace.notice)

    assert studio.training.session.phase is SessionPhase.FAILED
    assert str(runs) in studio.workspace.notice.text
    assert not studio.workspace.notice.detail


def test_failing_to_open_a_folder_leaves_training_alone(studio, tmp_path):
    train_a_little(studio)

    with pytest.raises(WorldloomError):
        studio.workspace.open(tmp_path / "nowhere")

    assert studio.training.is_training


def test_closing_cancels_the_jobs_that_views_began(studio):
    def endless():
        while True:
            yield time.sleep(0.001)

    job = studio.jobs.add(Job(endless()))

    assert studio.close()
    assert job.done
