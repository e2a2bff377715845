import numpy as np
import pytest

from worldloom.analysis.activations import read_moment
from worldloom.analysis.attribution import explain
from worldloom.analysis.elo import fit_ratings, tournament
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.network.reader import ActivationReader
from worldloom.analysis.search.forecasts import forecasts
from worldloom.analysis.search.plies import plies_of
from worldloom.training import load_policy, play


def episode_of(run, seed=0):
    policy = load_policy(run)
    return Episode.of(policy, play_moments(run.universe(), policy, seed))


@pytest.mark.parametrize("kind", ["alphazero", "muzero", "stochastic", "sampled"])
def test_each_move_of_an_episode_has_the_tree_that_chose_it(trained, kind):
    episode = episode_of(run := trained(kind))
    assert [scene.action for scene in episode.scenes] == [
        scene.action for scene in play(run.universe(), load_policy(run))
    ]
    for moment, after in zip(episode.moments, episode.scenes[1:], strict=False):
        search = moment.thought.tree_report
        assert search.principal_variation(episode.universe)[0] == after.action
        assert sum(search.root_visit_counts().values()) == (0 if kind == "sampled" else 6)
    assert episode.moments[-1].thought.tree_report is None

    first = episode.moments[1]
    assert read_moment(ActivationReader(episode.policy), first)["head.value"][0] == pytest.approx(
        first.thought.value, abs=1e-4
    )
    assert explain(first, episode.policy).is_complete


@pytest.mark.parametrize("kind", ["stochastic", "sampled"])
def test_a_forecast_follows_the_actions_that_were_taken(trained, kind):
    episode = episode_of(trained(kind))
    found, real = forecasts(episode, 3), episode.moments[4:]
    assert len(found) == episode.policy.network.spec.search.unroll
    for forecast, moment in zip(found, real, strict=False):
        assert (forecast.action, forecast.reward[1]) == (moment.scene.action, moment.scene.reward)
        assert forecast.value[1] == pytest.approx(moment.thought.value, abs=1e-3)
        assert forecast.earned is None  # A time limit ended it.
        assert (forecast.odds is not None) == (kind == "stochastic")
    assert forecasts(episode, len(episode.moments) - 1) == []


def test_a_forecast_of_the_chosen_move_is_what_the_search_imagined(trained):
    episode = episode_of(trained("sampled"))
    tree, (first, *_) = episode.moments[0].thought.tree_report.tree, forecasts(episode, 0)
    node = tree.nodes[tree.principal_variation()[0]]
    assert (first.reward[0], first.value[0]) == pytest.approx((node.reward, node.raw_value), abs=1e-3)


def test_a_model_of_self_play_takes_the_opponents_answer_as_a_move_of_its_own(trained):
    episode = next(e for seed in range(20) if (e := episode_of(trained("muzero"), seed)).scenes[-1].ending == "lost")
    own, answer = forecasts(episode, len(episode.moments) - 2)
    last = episode.scenes[-1]
    assert (own.action, answer.action) == (last.action, episode.universe.action_names[last.stage.newest])
    assert (own.reward[1], own.earned, answer.reward[1], answer.value[1]) == (0, 1, 1, 0)


def test_each_ply_of_2048_has_the_tile_that_appeared(trained):
    moments = episode_of(trained("stochastic")).moments
    outcomes = [ply.chance_outcome for ply in plies_of(moments, alternating=False)]
    assert outcomes == [moment.state["agents.newest"][0] for moment in moments[1:]]
    assert len(set(outcomes)) > 1


def test_an_agent_with_the_true_rules_has_no_forecast(trained):
    assert forecasts(episode_of(trained("alphazero")), 0) == []


def test_ratings_are_those_that_give_the_scores():
    # With the draw that is assumed, 9.5 to 0.5 becomes 10 to 1, which is 400 points. The third only ever drew.
    points = np.array([[0, 0.5, 0], [9.5, 0, 2], [0, 2, 0]])
    assert fit_ratings(points) == pytest.approx([0, 400, 400])


def test_a_tournament_rates_every_checkpoint_above_random_play(trained):
    *_, ratings = tournament(run := trained("alphazero"), games=6)
    assert list(ratings.elo) == [checkpoint.steps for checkpoint in run.checkpoints()]
    assert ratings.progress == 1
    assert min(ratings.elo.values()) > 0
