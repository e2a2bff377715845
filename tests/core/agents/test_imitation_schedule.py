import pytest

from worldloom.agents.ppo.imitation_schedule import ImitationSchedule


def reviewed(schedule, *reviews):
    for loss, agreement, success in reviews:
        schedule.update(0, loss, agreement, success)
    return schedule


def weaned():
    return reviewed(ImitationSchedule(), (0.1, 0.95, 1.0))


def test_imitation_ends_once_the_pupil_both_agrees_and_survives():
    assert weaned().phase == "reinforcing"
    assert reviewed(ImitationSchedule(), (0.1, 0.95, 0.5)).phase == "imitating"
    assert reviewed(ImitationSchedule(), (0.1, 0.95, None)).phase == "imitating"
    assert reviewed(ImitationSchedule(), (0.1, 0.5, 1.0)).phase == "imitating"


def test_imitation_goes_on_while_its_loss_falls_and_ends_when_it_stalls():
    schedule = reviewed(ImitationSchedule(), *[(0.9**review, 0.5, 0.0) for review in range(20)])
    assert schedule.phase == "imitating"
    assert reviewed(schedule, *[(0.9**19, 0.5, 0.0)] * 3).phase == "reinforcing"


def test_the_weight_fades_while_success_holds_and_returns_when_it_falls():
    schedule = reviewed(weaned(), *[(0.1, 0.9, 1.0)] * 3)
    assert schedule.weight == pytest.approx(0.6**3)
    assert reviewed(schedule, (0.1, 0.9, 0.94)).weight == pytest.approx(4 * 0.6**3)


def test_a_collapse_brings_the_whole_weight_back_at_once():
    schedule = reviewed(weaned(), *[(0.1, 0.9, 1.0)] * 30)
    assert schedule.weight == 0.01
    assert reviewed(schedule, (0.1, 0.9, 0.7)).weight == 1


@pytest.mark.parametrize(("with_full_weight", "weight"), [(True, 0.6), (False, 0.36)])
def test_after_starting_over_a_lower_success_is_no_fall(with_full_weight, weight):
    schedule = reviewed(weaned(), (0.1, 0.9, 1.0))
    schedule.reset(with_full_weight=with_full_weight)
    assert reviewed(schedule, (0.1, 0.9, 0.2)).weight == pytest.approx(weight)
