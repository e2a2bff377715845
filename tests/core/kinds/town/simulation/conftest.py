import pytest

from .scripted_episode import ScriptedEpisode


@pytest.fixture
def live(write_pack):
    """Begin an episode in a pack that has only what the test names. By default it is aspatial, and nothing drains."""

    def begin(
        *affordances,
        meters=None,
        deaths=(),
        space=None,
        actions=(),
        reward=None,
        variables=(),
        observe=(),
        lifespan=None,
        clock=False,
        environment=None,
        options=None,
        **files,
    ):
        """A meter is given by its initial value, or by all of its keys."""
        bars = [
            {"name": name} | (keys if isinstance(keys, dict) else {"initial": keys})
            for name, keys in (meters or {"energy": 0}).items()
        ]
        training = {
            "environment": {"enable_temporal_mechanics": clock} | (environment or {}),
            "curriculum": {"max_steps_per_episode": lifespan},
            "training": {"allow_unfeasible_universe": True},
        }
        standard = {
            "bars": {"bars": bars, "terminal_conditions": list(deaths)},
            "affordances": {"affordances": list(affordances)},
            "substrate": space or {"type": "aspatial"},
            "global_actions": {"custom_actions": list(actions)},
            "drive_as_code": {"drive_as_code": reward},
            "variables_reference": {"variables": list(variables), "exposed_observations": list(observe)},
            "training": training,
        }
        return ScriptedEpisode(write_pack(**standard | files), options or {})

    return begin
