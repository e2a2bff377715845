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
        assert time.monotonic() < deadline, studio.notice
        time.sleep(0.01)
        studio.poll()


def train_a_little(studio):
    studio.train()
    before = studio.snapshot.steps if studio.snapshot else 0
    until(studio, lambda: studio.snapshot and studio.snapshot.steps > before)


def pause(studio):
    """Returns the steps at which training came to rest."""
    paused_at = time.time()
    studio.pause()
    until(studio, lambda: studio.snapshot.progress.saved_at >= paused_at)
    return studio.snapshot.steps


def edit(studio, old, new):
    studio.document.set_text("bars.yaml", studio.document.content("bars.yaml").replace(old, new))


def test_nothing_is_written_before_training(studio, runs):
    studio.poll()

    assert status.run_status(studio)[0] == "Ready"
    assert "at random" in status.policy_caption(studio)
    assert not runs.exists()


def test_pausing_saves_and_training_goes_on_in_the_same_run(studio, runs):
    train_a_little(studio)

    steps = pause(studio)
    assert Run.open(runs / "pack-1").checkpoint().steps == steps
    assert studio.playback.actor is studio.snapshot.policy

    studio.train()
    until(studio, lambda: studio.snapshot.steps > steps)
    assert [run.name for run in runs.iterdir()] == ["pack-1"]


def test_each_step_adds_one_point_and_moves_the_agent_once(studio):
    for count in (1, 2):
        studio.step()
        until(studio, lambda count=count: studio.snapshot and len(studio.snapshot.metric("seconds").steps) >= count)

        assert len(studio.snapshot.metric("seconds").steps) == studio.playback.step == count
        assert studio.session.phase is SessionPhase.PAUSED


def test_stopping_saves_the_run_and_train_then_starts_another(studio, runs):
    train_a_little(studio)

    studio.stop()
    until(studio, lambda: studio.notice)

    assert studio.notice.folder == runs / "pack-1"
    assert Run.open(runs / "pack-1").checkpoint().steps == studio.snapshot.steps
    assert studio.playback.actor is studio.snapshot.policy
    train_a_little(studio)
    assert studio.snapshot.path == runs / "pack-2"


def test_train_takes_the_edits_into_the_paused_run(studio, runs):
    train_a_little(studio)
    pause(studio)
    edit(studio, "bars:", "bars:  # a comment changes nothing")
    train_a_little(studio)
    pause(studio)
    assert studio.run.pack_versions() == [1]

    edit(studio, "0.0625", "0.125")
    train_a_little(studio)

    assert b"0.125" in Run.open(runs / "pack-1").universe().source.files["bars.yaml"]
    assert studio.document.unsaved_files == ["bars.yaml"]


def test_another_learner_starts_a_new_run(studio):
    train_a_little(studio)
    pause(studio)

    studio.change_setup(learner="dqn")
    train_a_little(studio)

    assert (studio.snapshot.path.name, studio.run.algorithm) == ("pack-2", "dqn")


def test_broken_text_is_not_trained_and_the_last_good_world_stays(studio, runs):
    edit(studio, "0.0625", "lots")

    with pytest.raises(WorldloomError, match="has errors"):
        studio.train()

    assert studio.checker.universe is not None
    assert status.problem_count(studio) == "1 error"
    assert not runs.exists()


def test_an_opened_run_shows_its_curves_and_policy_and_can_be_continued(studio, write_pack, tmp_path, runs):
    run = train(write_pack(), out=tmp_path / "earlier", steps=20_000)
    steps = run.checkpoint().steps

    studio.open(run.path)
    until(studio, lambda: studio.snapshot and studio.playback.actor is studio.snapshot.policy)

    assert studio.session.phase is SessionPhase.PAUSED
    assert len(studio.snapshot.metric("survival").steps) > 0
    assert studio.document.saves_as_copy
    studio.train()
    until(studio, lambda: studio.snapshot.steps > steps)
    studio.close()
    assert run.checkpoint().steps > steps
    assert not runs.exists()


def test_a_run_that_is_being_trained_elsewhere_is_refused_with_a_notice(studio, tmp_path):
    with Trainer.start(studio.checker.universe, tmp_path / "busy"):
        studio.open(tmp_path / "busy")
        studio.train()
        until(studio, lambda: studio.notice)

    assert studio.notice.is_error
    assert not studio.notice.detail
    assert studio.snapshot.policy is not None


def test_a_run_finishes_at_the_packs_own_budget(studio, write_pack):
    studio.open(write_pack(training={"training": {"max_episodes": 50}}))

    studio.train()
    until(studio, lambda: studio.notice)

    assert studio.session.phase is SessionPhase.FINISHED
    assert "max_episodes" in studio.notice.text


def test_a_runs_folder_that_cannot_be_made_is_reported(studio, runs):
    runs.write_text("a file in the way")

    studio.train()
    until(studio, lambda: studio.notice)

    assert studio.session.phase is SessionPhase.FAILED
    assert str(runs) in studio.notice.text
    assert not studio.notice.detail


def test_failing_to_open_a_folder_leaves_training_alone(studio, tmp_path):
    train_a_little(studio)

    with pytest.raises(WorldloomError):
        studio.open(tmp_path / "nowhere")

    assert studio.is_training


def test_closing_cancels_the_jobs_that_views_began(studio):
    def endless():
        while True:
            yield time.sleep(0.001)

    job = studio.jobs.add(Job(endless()))

    assert studio.close()
    assert job.done
