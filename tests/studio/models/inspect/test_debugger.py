import time

import numpy as np
import pytest

from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.sources import from_checkpoint
from worldloom.analysis.supposing import supposed
from worldloom.errors import WorldloomError
from worldloom_studio.models.inspect.breakpoints import Breakpoint, find_hits
from worldloom_studio.models.inspect.debugger import EpisodeDebugger
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode
from worldloom_studio.models.inspect.takeover import Takeover
from worldloom_studio.models.inspect.tracks import TimelineCurve, TimelineTracks, TimelineViewport, decimated_indices
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.session import SessionPhase


@pytest.fixture
def studio(runs, engine):
    studio = Studio("village", engine=engine)
    studio.doctor.set_automatic(False)
    yield studio
    assert studio.close()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def inspect(studio, run, index=0):
    stream = from_checkpoint(run)
    subject = InspectedEpisode(
        run, EpisodeSource(stream.steps), stream.steps, Episode.of(stream.policy, stream.moments)
    )
    studio.inspection.show_episode(subject, index)
    return subject


def test_a_crossing_counts_once_and_reaching_the_value_is_enough():
    values = np.array([0.2, 0.5, 0.3, 0.1, 0.4, 0.0], np.float32).astype(float)
    tracks = TimelineTracks(None, (TimelineCurve("food", None, values),), (), {}, 0)
    falls, rises, empty = (
        Breakpoint(*given) for given in [("falls", "food", 0.3), ("rises", "food", 0.3), ("falls", "food", 0)]
    )

    assert find_hits((empty, falls, rises, Breakpoint("falls", "absent", 0.3)), tracks) == {
        1: "food rises to 0.3",
        2: "food falls to 0.3",
        4: "food rises to 0.3",
        5: "food falls to 0 and food falls to 0.3",
    }


def test_the_value_curve_is_in_the_units_of_the_reward(studio, trained):
    episode = inspect(studio, trained("gym")).episode
    _, value = TimelineTracks.of(episode).curves
    assert episode.policy.reward_scale != 1
    assert value.values[0] == pytest.approx(episode.moments[0].thought.value * episode.policy.reward_scale)


def test_a_long_curve_is_drawn_from_few_points_and_keeps_its_spikes():
    values = np.random.default_rng(0).random(10_001)
    values[[1234, 9999]] = 5, -5
    kept = decimated_indices(values, 300)
    assert len(kept) <= 602
    assert {0, 1234, 9999, 10_000} <= set(kept)
    assert decimated_indices(np.array([4.0, 3, 2, 1, 5]), 300).tolist() == [0, 3, 4]


def test_zooming_keeps_the_pointed_step_in_place_and_the_view_within_the_episode():
    span = TimelineViewport().with_bounds(0, 1000).zoomed(10, around=500)
    assert (span.start, span.width) == (450, 100)
    assert span.scrolled_to_show(551).start == 541
    assert span.scrolled_to_show(1000).start == 900
    assert span.with_bounds(0, 40) == TimelineViewport(0, 40, 0, 40)


@pytest.mark.parametrize("kind", ["ppo", "recurrent", "gym", "continuous"])
def test_a_user_who_does_as_the_agent_would_and_hands_back_has_the_same_future(studio, trained, kind):
    original = inspect(studio, trained(kind), index=1)
    inspection, takeover = studio.inspection, Takeover(studio.inspection, studio.jobs)
    takeover.begin()
    takeover.act(inspection.moment.thought.choice)
    takeover.hand_back_to_agent()
    until(takeover.poll)

    assert (inspection.inspected.takeover_step, inspection.timeline.index, takeover.other) == (1, 2, original)
    for ours, its in zip(inspection.inspected.episode.moments, original.episode.moments, strict=True):
        np.testing.assert_array_equal(ours.observation, its.observation)
        np.testing.assert_array_equal(ours.thought.action_outputs, its.thought.action_outputs)


def test_a_takeover_goes_on_from_what_is_supposed_and_refuses_what_is_masked(studio, trained):
    original = inspect(studio, trained("ppo"), index=3)
    inspection, takeover = studio.inspection, Takeover(studio.inspection, studio.jobs)
    inspection.set_what_if(supposed(inspection.moment, original.episode.policy, meters={"energy": 0.25}, hour=20))
    takeover.begin()
    takeover.act(inspection.moment.universe.action_names.index("WAIT"))
    assert (inspection.timeline.index, inspection.inspected.takeover_step) == (4, 3)
    assert 0.2 < inspection.moment.scene.gauges[0].value < 0.25

    takeover.act(inspection.moment.action_mask.argmin())
    assert takeover.message
    assert inspection.timeline.last_index == 4

    takeover.discard()
    assert (inspection.inspected, inspection.timeline.index, inspection.is_pinned) == (original, 3, False)
    inspection.timeline.seek(inspection.timeline.last_index)
    with pytest.raises(WorldloomError, match="over at this moment"):
        takeover.begin()


def test_a_search_goes_on_through_further_layouts_until_one_has_a_break(studio, trained, monkeypatch):
    monkeypatch.setattr("worldloom_studio.models.inspect.debugger.MAX_SEARCH_LAYOUTS", 2)
    episode = inspect(studio, trained("ppo")).episode
    beginning, debugger = (
        TimelineTracks.of(Episode(episode.policy, episode.moments[:2])),
        EpisodeDebugger(studio.jobs, studio.inspection, studio.breakpoints),
    )
    studio.breakpoints.enabled = {Breakpoint("used", "Nowhere"): True}
    debugger.sync(beginning)
    debugger.search()
    until(lambda: debugger.sync(beginning) or not debugger.is_searching)
    assert debugger.status == "No break in this episode, nor in the next 2 layouts."

    energy = TimelineTracks.of(
        Episode.of(episode.policy, play_moments(episode.universe, episode.policy, seed=1))
    ).curves[0]
    studio.breakpoints.enabled = {Breakpoint("falls", energy.name, energy.values.min()): True}
    debugger.sync(beginning)
    debugger.search()
    until(lambda: debugger.sync(beginning))
    assert (studio.inspection.inspected.source.seed, studio.inspection.timeline.index) == (1, energy.values.argmin())


def test_a_change_of_stage_pauses_training_and_says_so(studio):
    studio.workspace.document.apply_override("training.population.num_agents=16")
    studio.workspace.document.apply_override(
        "training.curriculum.stages=[{name: a, advance: [{metric: steps, above: 64}]}, {name: b}]"
    )
    studio.breakpoints.enabled[Breakpoint("stage")] = True
    studio.training.train()
    until(
        lambda: (
            studio.poll()
            or (studio.training.phase is SessionPhase.PAUSED and studio.training.snapshot.active_stage.stage == 2)
        )
    )
    studio.poll()
    assert f"from stage 1 to 2 at step {studio.training.snapshot.steps:,}" in studio.workspace.notice.text
