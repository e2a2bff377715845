import time

import pytest

from worldloom.errors import WorldloomError
from worldloom.universe import load
from worldloom_studio.models.jobs import engine_loader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.town.doctor import findings
from worldloom_studio.models.town.doctor import model as doctor_model
from worldloom_studio.models.town.doctor.status import doctor_status, doctor_title
from worldloom_studio.models.train.snapshot import ActiveStage

DEPLETION = ("bars", "bars", 0, "base_depletion")
SHORT = {"curriculum": {"max_steps_per_episode": 40}}
STARVED = "bars.bars.energy.base_depletion=0.9"


@pytest.fixture
def open_studio(write_pack, runs, engine, planner, monkeypatch):
    monkeypatch.setattr(doctor_model, "_DEBOUNCE_SECONDS", 0)
    studios = []

    def open_on(pack=None, settings=None):
        studios.append(Studio(pack or write_pack(training=SHORT), engine=engine, settings_dir=settings))
        return studios[-1]

    yield open_on
    for studio in studios:
        assert studio.close()


def until(condition, poll):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
        poll()


def checked(studio):
    studio.workspace.checker.check_now(studio.workspace.document.source)
    studio.poll()


def examined(studio):
    doctor = studio.doctor
    checked(studio)
    until(lambda: doctor.diagnosis and doctor.diagnosis.is_final and not doctor.is_stale, studio.poll)
    return doctor.diagnosis


def prepend(studio, file, text):
    studio.workspace.document.set_text(file, text + studio.workspace.document.content(file))
    checked(studio)


def test_an_edit_is_examined_and_undoing_it_brings_back_the_earlier_result(open_studio):
    studio = open_studio()
    healthy = examined(studio)
    assert healthy.scores["planner"].survival.mean == 40

    studio.workspace.document.apply_override(STARVED)
    assert "not-survived" in [finding.code for finding in examined(studio).findings]
    studio.workspace.document.undo()
    checked(studio)

    assert studio.doctor.diagnosis is healthy


def test_a_comment_moves_the_findings_without_another_examination(open_studio):
    studio = open_studio()
    studio.workspace.document.apply_override(STARVED)
    diagnosis = examined(studio)
    finding, visit = diagnosis.findings[0], studio.doctor.examination
    assert findings.finding_location(finding, studio.workspace) == (finding.file, finding.line)

    prepend(studio, finding.file, "# one\n# two\n")

    assert (studio.doctor.examination, studio.doctor.is_stale) == (visit, False)
    assert findings.finding_location(finding, studio.workspace) == (finding.file, finding.line + 2)


def test_the_next_edit_cancels_an_examination(open_studio):
    studio = open_studio("village")
    checked(studio)
    first = studio.doctor.examination

    studio.workspace.document.apply_override(STARVED)
    checked(studio)

    assert first.job.wait(30)
    assert not first.is_final
    assert studio.doctor.examination is not first


def test_broken_text_keeps_the_last_result_as_stale(open_studio):
    studio = open_studio()
    diagnosis = examined(studio)

    prepend(studio, "bars.yaml", "{")

    assert (studio.doctor.diagnosis, studio.doctor.is_stale) == (diagnosis, True)
    assert (
        doctor_title(studio.doctor),
        doctor_status(studio.workspace, studio.engine, studio.training, studio.doctor),
    ) == ("Doctor (…)", ("Stale: the text has errors", None))
    with pytest.raises(WorldloomError, match="no errors"):
        studio.doctor.examine()


def test_while_a_run_trains_it_stops_at_the_quick_answer_unless_asked(open_studio):
    studio = open_studio("village")
    doctor = studio.doctor

    def poll():
        doctor.poll(None, is_training=True)

    until(lambda: doctor.diagnosis, poll)
    quick = doctor.diagnosis
    assert not doctor.examination.job.wait(0.2)
    assert doctor.examination.diagnosis is quick

    doctor.examine()
    until(lambda: doctor.diagnosis.progress > quick.progress, poll)


def test_switched_off_it_works_only_when_asked_and_that_is_remembered(open_studio, tmp_path):
    open_studio(settings=tmp_path).doctor.set_automatic(False)
    studio = open_studio(settings=tmp_path)
    checked(studio)
    assert studio.doctor.examination is None

    studio.doctor.examine()

    assert examined(studio).scores["planner"].success_rate == 1


def test_yardsticks_are_of_the_stage_with_its_overrides_and_its_difficulty(open_studio, write_pack):
    hungry = {"name": "Hungry", "overrides": {"bars.bars.energy.base_depletion": 0.9}}
    curriculum = {"max_steps_per_episode": 40, "stages": [{"name": "Easy", "difficulty": 0.5}, hungry]}
    town = load(pack := write_pack(training={"curriculum": curriculum}))
    doctor = open_studio(pack).doctor
    hard = ActiveStage.of(town, 2)

    until(lambda: doctor.reference_scores and doctor.diagnosis, lambda: doctor.poll(hard, is_training=True))
    assert doctor.reference_scores["planner"].survival.mean < 10 < doctor.diagnosis.scores["planner"].survival.mean

    doctor.poll(easy := ActiveStage.of(town, 1), is_training=True)
    assert not doctor.reference_scores
    until(lambda: doctor.reference_scores, lambda: doctor.poll(easy, is_training=True))
    assert doctor.reference_scores["random"].survival.low > 32 > doctor.diagnosis.scores["random"].survival.high


def test_an_episode_rests_at_its_end_and_the_planner_can_play_others(open_studio):
    studio = open_studio()
    screening = studio.doctor.episode_player
    screening.show_player(examined(studio), "planner")
    until(lambda: screening.scene_buffer, studio.poll)

    screening.scene_buffer.advance(1000)
    assert (screening.scene_buffer.step, screening.scene_buffer.playing, screening.scene_buffer.scene.died) == (
        40,
        False,
        False,
    )
    screening.scene_buffer.toggle()
    assert (screening.scene_buffer.step, screening.scene_buffer.playing) == (0, True)

    screening.show_player(studio.doctor.diagnosis, "random")
    assert not screening.can_show_another


def test_a_sweep_outlives_a_change_of_its_own_number_only(open_studio):
    studio = open_studio()
    studio.doctor.set_automatic(False)
    balance = studio.doctor.balance
    balance.sweep_at(DEPLETION)

    balance.apply_value(0.125)
    checked(studio)
    assert (balance.current_number.value, balance.is_stale) == (0.125, False)

    studio.workspace.document.apply_override("substrate.grid.width=4")
    checked(studio)
    assert balance.is_stale


@pytest.mark.parametrize(("low", "high"), [("", "1"), ("0", "nan"), ("0", "1e300"), ("0.5", "0.5")])
def test_a_range_that_makes_no_sense_is_refused_and_the_sweep_kept(open_studio, low, high):
    balance = open_studio().doctor.balance
    balance.sweep_at(DEPLETION)
    sweep = balance.sweep

    with pytest.raises(WorldloomError, match="range"):
        balance.sweep_range(low, high)

    assert balance.sweep is sweep


def test_a_planner_that_cannot_be_compiled_is_said_in_the_doctor_s_tab(open_studio, engine, monkeypatch):
    failing = Job(engine_loader._compile(["no_such_kernel"], "planner"))
    monkeypatch.setattr(engine, "planner_job", lambda: failing)
    studio = open_studio()

    until(lambda: studio.doctor.examination and studio.doctor.examination.job.done, studio.poll)

    assert doctor_status(studio.workspace, studio.engine, studio.training, studio.doctor)[0].startswith(
        "The planner could not be compiled"
    )
    assert studio.workspace.notice is None
