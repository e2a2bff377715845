import pytest

from worldloom.analysis.death_stats import DeathStats, find_death
from worldloom.analysis.episodes import Episode
from worldloom.analysis.fates import fate_of
from worldloom.analysis.sources import from_checkpoint
from worldloom.training import load_policy


def finished(work):
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize("kind", ["ppo", "recurrent", "gym"])
def test_a_census_counts_the_deaths_that_each_seed_shows_alone(trained, kind):
    run, alone = trained(kind), {}
    for seed in range(3):
        stream = from_checkpoint(run, 0, seed, stage=1)
        episode = Episode.of(stream.policy, stream.moments)
        if (fate := fate_of(episode)).died:
            alone[seed] = (episode.moments[-1].scene.ending, fate.meter, fate.cause and fate.cause.name)
    counted = finished(DeathStats.gather(run, 0, layouts=3))
    assert alone
    assert counted.endings == {seed: ending for seed, (ending, *_) in alone.items()}

    stages = list(dict.fromkeys([counted, *counted.trace_causes(run)]))
    assert [len(stats.untraced_seeds) for stats in stages] == list(range(0 if kind == "gym" else len(alone), -1, -1))
    assert {
        seed: (deaths.ending, deaths.meter, deaths.cause) for deaths in stages[-1].counts for seed in deaths.seeds
    } == alone


def test_a_death_is_found_only_where_there_is_one(trained):
    universe, policy = trained("ppo").universe(), load_policy(trained("ppo"), 0)
    seed, episode = finished(find_death(universe, policy, range(7, 40)))
    assert (seed, episode.moments[-1].scene.died, policy.memory) == (7, True, None)
    pendulum = trained("continuous")
    assert finished(find_death(pendulum.universe(), load_policy(pendulum), range(2))) is None
