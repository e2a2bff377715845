from dataclasses import replace
from functools import partial

import pytest
from PySide6.QtCore import Qt

from worldloom.analysis.deaths import Census
from worldloom.analysis.episodes import Episode, played
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.inspect.mortality import Mortality, spread
from worldloom_studio.models.wording import signed
from worldloom_studio.panels.inspect.panels import FatePanel


@pytest.fixture
def inspect(open_window, trained):
    def open_on(kind):
        user = open_window(trained(kind).path)
        user.press(Qt.Key.Key_3)
        panel = user.panel(FatePanel)
        user.until(lambda: user.studio.inquest.findings and "ledger." not in panel.view.headline.text())
        return user, panel

    return open_on


def click_bar(user, bars, number):
    user.qtbot.mouseClick(bars.viewport(), Qt.MouseButton.LeftButton, pos=bars.row_rect(number).center().toPoint())


def test_a_death_is_explained_booked_and_found_again_across_training(inspect):
    user, panel = inspect("ppo")
    inspection, view, findings = user.studio.inspection, panel.view, user.studio.inquest.findings
    assert view.headline.text() == f"{findings.fate.headline}."
    assert (view.bars.bars[0].name, view.search.isVisible()) == (findings.fate.cause.name, False)
    user.qtbot.mouseClick(view.headline, Qt.MouseButton.LeftButton)
    assert inspection.actual.scene.died

    alive = Episode(inspection.subject.episode.policy, inspection.subject.episode.moments[:3])
    inspection.adopt(replace(inspection.subject, episode=alive))
    user.until(view.search.isVisible)
    user.click("Find a death", panel)
    user.until(lambda: inspection.actual.scene.died and user.studio.inquest.findings)
    assert inspection.source.seed == 1

    panel.show_view("Ledger")
    view = panel.view
    user.choose(view.picker.accessibleName(), "Reward")
    view.seek(2)
    earned = [moment.scene.reward for moment in inspection.subject.episode.moments[1:3]]
    assert view.bars.bars[0].figures == (signed(earned[1]), signed(sum(earned)))
    user.qtbot.keyClick(view.bars, Qt.Key.Key_Return)
    assert inspection.timeline.index == 3

    panel.show_view("Deaths")
    view, mortality = panel.view, user.studio.mortality
    user.until(lambda: mortality.survey and not mortality.is_working)
    user.qtbot.keyClick(view.chart, Qt.Key.Key_Left)
    assert view.caption.text().startswith("At 0 steps it died in")
    toll = mortality.survey[0].tolls[0]
    for seed in toll.seeds[:2]:
        click_bar(user, view.bars, 0)
        user.until(lambda seed=seed: inspection.subject.source.seed == seed and inspection.actual.scene.died)
        assert (inspection.subject.steps, inspection.actual.scene.ending) == (0, toll.ending)


def test_a_search_in_vain_says_so_and_gymnasium_has_only_a_reward(inspect):
    user, panel = inspect("gym")
    assert "Only a town has meters" in panel.view.details.text()
    subject = user.studio.inspection.subject
    brief, policy = replace(subject.episode.universe, lifespan=2), subject.episode.policy
    user.studio.inspection.adopt(replace(subject, episode=Episode.of(policy, played(brief, policy))))
    user.until(lambda: panel.view.headline.text() == 'The episode ended with "lasted to the end" at step 2.')
    user.click("Find a death", panel)
    user.until(lambda: panel.view.outcome.text() == "It lived in all 100 tried.")
    panel.show_view("Ledger")
    assert [bar.name for bar in panel.view.bars.bars] == ["environment"]


def test_all_deaths_are_counted_before_any_is_traced_and_the_chosen_are_traced_first(trained, monkeypatch):
    run, mortality, traced, begun = trained("ppo"), Mortality(errands := Errands()), Census.traced, []
    first, newest = (checkpoint.steps for checkpoint in run.checkpoints())

    def spy(census, run):
        begun.append((census.steps, None in errands.jobs[0].latest.values()))
        if census.steps == newest and census.causes == {}:
            mortality.choice = first
        return traced(census, run)

    monkeypatch.setattr(Census, "traced", spy)
    monkeypatch.setattr(Census, "gather", partial(Census.gather, layouts=2))
    mortality.follow(run)
    assert errands.jobs[0].wait(30)
    mortality.follow(run)

    assert begun == [(newest, False), (first, False), (newest, False)]
    assert mortality.shown is mortality.survey[first]
    assert all(toll.cause for census in mortality.survey.values() for toll in census.tolls)


def test_of_many_checkpoints_a_few_are_spread_over_the_run():
    assert spread([0, 1, 2, 48, 60, 99, 100], 3) == [0, 48, 100]
