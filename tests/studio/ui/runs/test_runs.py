import csv
import subprocess
import sys

import pytest
import torch
from PySide6.QtCore import QPoint, Qt

from worldloom.files import move
from worldloom.runs import Run, list_runs, manage
from worldloom.training import load_policy, train
from worldloom_studio.ui.runs.panel import RunsPanel
from worldloom_studio.ui.train.curriculum import CurriculumPanel
from worldloom_studio.ui.train.curves import CurvesPanel

NONE = Qt.KeyboardModifier.NoModifier
FEW_WORLDS = {"population": {"num_agents": 8}}
STEPS = 2048


@pytest.fixture
def pack(write_pack):
    return write_pack(training=FEW_WORLDS)


def row_of(user, name):
    rows = user.panel(RunsPanel).list
    user.until(lambda: name in [row.path.name for row in rows.rows])
    return next(index for index, row in enumerate(rows.rows) if row.path.name == name)


def select(user, name):
    user.click_row(user.panel(RunsPanel).list, row_of(user, name))


def click_dot(user, name):
    rows = user.panel(RunsPanel).list
    rows.scrollToItem(item := rows.item(row_of(user, name)))
    place = rows.visualItemRect(item).topLeft() + QPoint(15, 15)
    user.qtbot.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, pos=place)


def act_on(user, name, *entries):
    select(user, name)
    user.choose("Actions on", *entries)


def weights(run, checkpoint="newest"):
    return load_policy(run, checkpoint).network.state_dict()


def test_a_listed_run_shows_its_score_and_can_be_opened_and_resumed(open_window, pack, runs):
    run = train(pack, out=runs / "earlier", steps=STEPS)
    user = open_window(pack)
    panel = user.panel(RunsPanel)

    select(user, "earlier")
    assert panel.list.rows[0].score == f"return {run.checkpoint().summary.score:.3g} in training"
    user.press(Qt.Key.Key_Return, NONE)
    user.until(user.panel(CurvesPanel).plot.isVisible)
    assert user.studio.workspace.document.source.folder == pack  # The user's own text stays, as it means the same.
    act_on(user, "earlier", "Resume")

    user.until(lambda: user.studio.training.snapshot.steps > STEPS and panel.list.rows[0].state.startswith("training"))
    assert [run.name for run in list_runs(runs)] == ["earlier"]


def test_seeds_are_compared_as_one_band_and_other_packs_by_their_differences(open_window, pack, write_pack, runs):
    bed = {"name": "Bed", "position": [1, 1], "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.75}]}}
    softer = write_pack("softer", affordances={"affordances": [bed]}, training=FEW_WORLDS)
    for name, source, seed in (("base-1", pack, 1), ("base-2", pack, 2), ("softer", softer, 1)):
        train(source, out=runs / name, steps=STEPS, seed=seed)
    user = open_window(pack)
    plot, panel = user.panel(CurvesPanel).plot, user.panel(RunsPanel)

    for name in ("base-1", "base-2", "softer"):
        click_dot(user, name)
    user.until(lambda: len(plot.chart.lines) == 2 and "0.5 → 0.75" in panel.differences.toPlainText())

    assert [line.label for line in plot.chart.lines] == ["base-1, 2", "softer"]
    finals = [Run.open(runs / name).read_metrics()[0]["survival"][1][-1] for name in ("base-1", "base-2")]
    assert plot.series[0].values[-1] == pytest.approx(sum(finals) / 2)
    assert (plot.series[0].high > plot.series[0].low).any()
    assert panel.list.rows[row_of(user, "softer")].color == plot.chart.lines[1].color
    user.choose("Options of Curves", "Show seeds")
    user.until(lambda: len(plot.chart.lines) == 3)
    user.press(Qt.Key.Key_Space, NONE)
    user.until(lambda: len(plot.chart.lines) == 2)


def test_a_run_can_be_renamed_while_it_trains_and_a_bad_name_changes_nothing(open_window, pack, runs):
    user = open_window(pack)
    user.click("Train", user.panel(RunsPanel))

    def rename(old, new):
        select(user, old)
        user.press(Qt.Key.Key_F2, NONE)
        user.qtbot.keyClicks(user.window.focusWidget(), new)
        user.press(Qt.Key.Key_Return, NONE)

    rename("pack-1", "soft & <b>bed")
    assert "cannot" in user.notice()
    user.until(lambda: user.studio.training.is_training and user.studio.training.snapshot)
    rename("pack-1", "soft & bed")
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.path.name == "soft & bed")

    steps = user.studio.training.snapshot.steps
    user.until(lambda: user.studio.training.snapshot.steps > steps)
    assert [path.name for path in runs.iterdir()] == ["soft & bed"]


def test_a_fork_goes_on_from_an_old_checkpoint_and_leaves_its_parent_alone(open_window, pack, runs):
    user = open_window(pack)
    first = user.train_for(STEPS)
    last = user.train_for(STEPS)

    act_on(user, "pack-1", "Fork from", f"Step {first:,}")
    user.until(lambda: user.studio.training.run.name != "pack-1" and user.studio.training.snapshot)
    assert user.studio.training.snapshot.steps <= first
    fork = user.studio.training.run
    user.train_for(last - first)

    assert fork.checkpoint().steps == Run.open(runs / "pack-1").checkpoint().steps == last
    torch.testing.assert_close(weights(fork), weights(runs / "pack-1"), rtol=0, atol=0)


def test_a_new_run_can_start_from_the_weights_of_another(open_window, pack, runs):
    donor = train(pack, out=runs / "donor", steps=STEPS, seed=5)
    user = open_window(pack)

    act_on(user, "donor", "New run from its weights")
    user.until(lambda: user.studio.training.snapshot)

    assert user.studio.training.run.name == "pack-1"
    torch.testing.assert_close(weights(user.studio.training.run, 0), weights(donor))


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_the_open_run_goes_to_the_trash(open_window, pack, runs, tmp_path, monkeypatch, key):
    monkeypatch.setattr(manage, "send2trash", lambda path: path.rename(tmp_path / "trashed"))
    user = open_window(pack)
    steps = user.train_for(STEPS)

    select(user, "pack-1")
    user.press(key, NONE)

    user.until(
        lambda: (
            user.studio.workspace.notice
            and "trash" in user.studio.workspace.notice.text
            and not user.studio.run_list.entries
        )
    )
    assert Run.open(tmp_path / "trashed").checkpoint().steps == steps
    assert user.window.top_bar.state.text() == "Ready"


def test_the_metrics_of_a_run_are_exported_whole(open_window, pack, runs, tmp_path):
    run = train(pack, out=runs / "earlier", steps=STEPS)
    user = open_window(pack)
    user.answers.path = tmp_path / "all.csv"

    act_on(user, "earlier", "Export as CSV")

    assert "all.csv" in user.notice()
    with user.answers.path.open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) >= len(run.read_metrics()[0]["survival"][0]) > 0


def test_a_run_that_the_command_line_trains_is_followed_and_then_taken_over(open_window, write_pack, runs):
    stages = [{"name": "Easy", "difficulty": 0.5, "advance": [{"metric": "steps", "above": 2000}]}, {"name": "Hard"}]
    pack = write_pack(training=FEW_WORLDS | {"curriculum": {"stages": stages}})
    user = open_window(pack)
    command = [
        sys.executable,
        "-m",
        "worldloom_studio.cli",
        "train",
        pack,
        "--out",
        runs / "theirs",
        "--seconds",
        "120",
    ]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            user.until(lambda: [entry for entry in user.studio.run_list.entries if entry.is_training])
            act_on(user, "theirs", "Follow")
            user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.policy)
            steps, policy = user.studio.training.snapshot.steps, user.studio.training.snapshot.policy
            user.until(
                lambda: (
                    user.studio.training.snapshot.steps > steps and user.studio.live_preview.playback.difficulty == 1
                )
            )

            assert user.window.top_bar.state.text().startswith("Following")
            assert not user.window.commands.training.train.isEnabled()
            user.until(lambda: user.panel(CurriculumPanel).stage_buttons[1].property("present"))
        finally:
            process.terminate()

    user.until(lambda: user.window.top_bar.state.text().startswith("Paused"))
    user.until(lambda: user.studio.live_preview.playback.actor is not policy)
    assert user.train_for(STEPS) > steps


@pytest.mark.skipif(sys.platform == "win32", reason="Windows moves no folder that is in use")
def test_the_window_follows_a_run_that_is_moved_while_it_trains(open_window, pack, runs):
    train(pack, out=runs / "before", steps=STEPS)
    user = open_window(pack)
    act_on(user, "before", "Resume")
    user.until(lambda: user.studio.training.snapshot and user.studio.training.snapshot.progress)
    user.studio.training.session.pause()
    user.until(lambda: Run.open(runs / "before").checkpoint().steps == user.studio.training.snapshot.steps)

    (runs / "before").rename(runs / "after")
    steps = user.studio.training.snapshot.steps
    user.studio.training.session.train()
    user.until(lambda: Run.open(runs / "after").checkpoint().steps > steps)
    user.until(lambda: user.studio.training.run.name == "after")
    assert [path.name for path in runs.iterdir()] == ["after"]


def test_a_new_run_from_one_that_chose_its_learner_keeps_what_was_set(open_window, pack, runs):
    changes = ["brain.optimizer.learning_rate=0.007", "training.training.batch_size=16"]
    first = train(pack, out=runs / "first", algo="dqn", overrides=changes, steps=1)
    user = open_window(first.path)

    user.window.commands.training.new_run.trigger()
    user.until(
        lambda: user.studio.training.run and user.studio.training.run.name != "first" and user.studio.training.snapshot
    )

    assert (user.studio.training.run.algorithm, user.studio.training.run.manifest.settings) == (
        "dqn",
        first.manifest.settings,
    )
    assert user.studio.training.pending_edits is None


def test_a_listed_return_says_what_it_measures_and_at_which_stage(open_window, write_pack, runs):
    staged = FEW_WORLDS | {"curriculum": {"stages": [{"difficulty": 0.9}, {}]}}
    pack = write_pack(training=staged, brain={"algorithm": "ppo", "ppo": {"evaluation_episodes": 2}})
    run = train(pack, out=runs / "staged", steps=STEPS)
    train(write_pack("eased", training=FEW_WORLDS | {"curriculum": {"difficulty": 0.9}}), runs / "eased", steps=STEPS)
    user = open_window(pack)

    def row(name):
        index = row_of(user, name)
        return user.panel(RunsPanel).list.rows[index]

    assert row("eased").state.endswith(" · difficulty 0.9")
    assert row("staged").state.endswith(" · stage 1")
    user.studio.workspace.open(run.path)
    user.until(lambda: row("staged").state == "paused · stage 1" and row("staged").score.endswith(" in evaluation"))


def test_a_run_that_is_moved_while_it_is_only_shown_is_not_called_damaged(open_window, pack, runs):
    user = open_window(train(pack, out=runs / "before", steps=STEPS).path)
    user.until(lambda: user.studio.training.snapshot)
    move(runs / "before", runs / "after")
    user.until(lambda: user.studio.workspace.notice and "was moved or deleted" in user.studio.workspace.notice.text)
    assert row_of(user, "after") == 0
