from dataclasses import replace
from functools import partial

import pytest
from PySide6.QtCore import Qt

from worldloom.analysis.death_stats import DeathStats
from worldloom.analysis.episodes import Episode, play_moments
from worldloom_studio.models.formatting import format_signed
from worldloom_studio.models.inspect.deaths import DeathsModel, evenly_spaced
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.ui.inspect.panels import FatePanel


@pytest.fixture
def inspect(open_window, trained):
    def open_on(kind):
        user = open_window(trained(kind).path)
        user.press(Qt.Key.Key_3)
        panel = user.panel(FatePanel)
        user.until(lambda: user.studio.termination.report and "ledger." not in panel.view.headline.text())
        return user, panel

    return open_on


def click_bar(user, bars, number):
    user.qtbot.mouseClick(bars.viewport(), Qt.MouseButton.LeftButton, pos=bars.row_rect(number).center().toPoint())


def test_a_death_is_explained_booked_and_found_again_across_training(inspect):
    user, panel = inspect("ppo")
    inspection, view, findings = user.studio.inspection, panel.view, user.studio.termination.report
    assert view.headline.text() == f"{findings.fate.headline}."
    assert (view.bars.bars[0].name, view.search_button.isVisible()) == (findings.fate.cause.name, False)
    user.qtbot.mouseClick(view.headline, Qt.MouseButton.LeftButton)
    assert inspection.actual_moment.scene.died

    alive = Episode(inspection.inspected.episode.policy, inspection.inspected.episode.moments[:3])
    inspection.show_episode(replace(inspection.inspected, episode=alive))
    user.until(view.search_button.isVisible)
    user.click("Find a death", panel)
    user.until(lambda: inspection.actual_moment.scene.died and user.studio.termination.report)
    assert inspection.source.seed == 1

    panel.show_view("Ledger")
    view = panel.view
    user.choose(view.picker.accessibleName(), "Reward")
    view.seek(2)
    earned = [moment.scene.reward for moment in inspection.inspected.episode.moments[1:3]]
    assert view.bars.bars[0].value_texts == (format_signed(earned[1]), format_signed(sum(earned)))
    user.qtbot.keyClick(view.bars, Qt.Key.Key_Return)
    assert inspection.timeline.index == 3

    panel.show_view("Deaths")
    view, model = panel.view, user.studio.deaths
    user.until(lambda: model.by_checkpoint and not model.is_working)
    user.qtbot.keyClick(view.chart, Qt.Key.Key_Left)
    assert view.caption.text().startswith("At 0 steps it died in")
    deaths = model.by_checkpoint[0].counts[0]
    for seed in deaths.seeds[:2]:
        click_bar(user, view.bars, 0)
        user.until(lambda seed=seed: inspection.inspected.source.seed == seed and inspection.actual_moment.scene.died)
        assert (inspection.inspected.steps, inspection.actual_moment.scene.ending) == (0, deaths.ending)


def test_a_search_in_vain_says_so_and_gymnasium_has_only_a_reward(inspect):
    user, panel = inspect("gym")
    assert "Only a town has meters" in panel.view.details.text()
    subject = user.studio.inspection.inspected
    brief, policy = replace(subject.episode.universe, lifespan=2), subject.episode.policy
    user.studio.inspection.show_episode(replace(subject, episode=Episode.of(policy, play_moments(brief, policy))))
    user.until(lambda: panel.view.headline.text() == 'The episode ended with "lasted to the end" at step 2.')
    user.click("Find a death", panel)
    user.until(lambda: panel.view.search_result.text() == "It lived in all 100 tried.")
    panel.show_view("Ledger")
    assert [bar.name for bar in panel.view.bars.bars] == ["environment"]


def test_all_deaths_are_counted_before_any_is_traced_and_the_chosen_are_traced_first(trained, monkeypatch):
    run, model, traced, begun = trained("ppo"), DeathsModel(jobs := JobManager()), DeathStats.trace_causes, []
    first, newest = (checkpoint.steps for checkpoint in run.checkpoints())

    def spy(stats, run):
        begun.append((stats.steps, None in jobs.pending[0].latest.values()))
        if stats.steps == newest and stats.causes == {}:
            model.selected_steps = first
        return traced(stats, run)

    monkeypatch.setattr(DeathStats, "trace_causes", spy)
    monkeypatch.setattr(DeathStats, "gather", partial(DeathStats.gather, layouts=2))
    model.sync(run)
    assert jobs.pending[0].wait(30)
    model.sync(run)

    assert begun == [(newest, False), (first, False), (newest, False)]
    assert model.shown is model.by_checkpoint[first]
    assert all(deaths.cause for stats in model.by_checkpoint.values() for deaths in stats.counts)


def test_of_many_checkpoints_a_few_are_spread_over_the_run():
    assert evenly_spaced([0, 1, 2, 48, 60, 99, 100], 3) == [0, 48, 100]
