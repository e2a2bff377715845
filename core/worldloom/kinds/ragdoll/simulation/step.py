"""The ragdoll's step apart from the physics: a numba kernel that runs around MuJoCo's step, without the GIL."""

import math
from typing import Any

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import jit_kernel, jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.simulation import derived_state, matching, observation, reset, rewards, termination
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

RESET, SET_DOWN, OBSERVE, PUSH, FINISH_STEP = range(5)
"""The kernel's phases. Before each except RESET and PUSH, MuJoCo must have brought the sensors up to date."""


@jit_only
def _apply_push(config: Any, body: BodyArrays, agent: Any) -> None:
    if agent.step >= agent.next_push and config.most_push:
        speed, bearing = (
            reset.uniform_between(agent, config.least_push, config.most_push),
            reset.uniform_between(agent, 0, math.tau),
        )
        agent.push_x, agent.push_y = speed * math.cos(bearing), speed * math.sin(bearing)
        agent.pushed_at, agent.next_push = agent.step, agent.step + config.push_every
        body.state[tables.VELOCITY] += agent.push_x
        body.state[tables.VELOCITY + 1] += agent.push_y


@jit_only
def _finish_step(
    rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any, tally: Any, jerk: float, terms: Table
) -> None:
    """After the physics, advance the teacher, write the reward and check for termination.

    The step is rewarded under the command that it followed, and only then does the command move on.
    """
    config = rules.config[0]
    derived_state.update_command(rules, body, agent, derived)
    agent.step, agent.practised = agent.step + 1, agent.practised + 1
    matching.advance_playhead(rules, body, agent, derived)
    matching.blend_reference(rules, body, agent)
    agent.reward = rewards.write_reward_terms(
        rules, body, agent, derived, matching.imitation_weight(rules, agent), jerk, terms
    )
    agent.heading = derived.heading
    termination.update_tally(rules, body, agent, derived, tally)

    agent.target += derived.distance <= config.reach
    last_step = config.lifespan + agent.extra
    if agent.ends > agent.step and (agent.step >= last_step - config.pause or 0 < agent.targets == agent.target):
        agent.ends = agent.step
    agent.ending = termination.early_ending(rules, body, derived)
    if agent.ending == tables.RUNNING and (
        agent.step >= last_step or (not agent.extra and agent.step >= agent.ends + config.pause)
    ):
        agent.ending = termination.final_ending(rules, body, agent, derived, tally)


def _compile() -> Any:
    source_digest = source_hash(__name__)

    @jit_kernel
    def kernel(phase: int, indices: Table, rule_fields: Any, bodies: Any, records: Any, buffers: Any) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        rules = RagdollRules(*rule_fields)
        states, sensors, controls, actions, routes, pillars, references = bodies
        (agents, tallies, derived_states), (jerks, observations, terms, factors) = records, buffers
        for w in indices:
            body = BodyArrays(states[w], sensors[w], controls[w], actions[w], routes[w], pillars[w], references[w])
            agent, derived = agents[w], derived_states[w]
            if phase == RESET:
                reset.reset_body(rules, body, agent)
            elif phase == SET_DOWN:
                reset.set_on_ground(rules, body, agent)
            elif phase == PUSH:
                _apply_push(rules.config[0], body, agent)
            else:
                derived_state.update_kinematics(rules, body, derived)
                if phase == FINISH_STEP:
                    _finish_step(rules, body, agent, derived, tallies[w], jerks[w], terms[w])
                else:
                    matching.blend_reference(rules, body, agent)
                derived_state.update_command(rules, body, agent, derived)
                observation.write_observation(rules, body, derived, observations[w])
                factors[w, 0] = matching.imitation_weight(rules, agent)

    return kernel


ragdoll_kernel = _compile()
"""The kernel, which runs one phase for some bodies. It takes plain tuples, which numba types faster than named ones."""
