"""The motion-matching teacher: a playhead that jumps to the nearest frame when the body has strayed from the clip."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.simulation.derived_state import to_heading_frame
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules


@jit_only
def advance_playhead(rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any) -> None:
    """Move to the next frame, and search for a better one: at once on a new command, or else only between blends."""
    config = rules.config[0]
    agent.frame, agent.former = rules.links[agent.frame].following, rules.links[agent.former].following
    agent.blending = max(0, agent.blending - 1)
    agent.recovering = max(0, agent.recovering - 1) if derived.move == tables.STAND else 0
    if derived.move == tables.STAND and not agent.recovering and derived.imbalance > config.stumble:
        agent.recovering = config.recovery
    move = tables.RECOVER if agent.recovering else derived.move
    is_stale = rules.links[agent.frame].move != move
    if is_stale or (not agent.blending and agent.step % config.search_every == 0):
        features = body.reference[tables.FEATURES : tables.HEIGHT]  # scratch: `blend_reference` refills it
        _write_features(body, derived, features)
        best, min_distance = nearest_frame(rules, features, move)
        if best != agent.frame and (
            is_stale or min_distance < feature_distance(rules, features, agent.frame) - config.margin
        ):
            agent.former, agent.frame, agent.blending = agent.frame, best, config.blend


@jit_only
def nearest_frame(rules: RagdollRules, features: Table, move: int) -> tuple[int, float]:
    """Return the nearest frame that serves a move, and its distance. It is the standing pose if no frame does."""
    best, min_distance = 0, math.inf
    for frame in range(len(rules.links)):
        distance = feature_distance(rules, features, frame) if rules.links[frame].move == move else math.inf
        if distance < min_distance:
            best, min_distance = frame, distance
    return best, min_distance


@jit_only
def feature_distance(rules: RagdollRules, features: Table, frame: int) -> float:
    """Return the squared distance between some features and a frame's: positions, plus weighted velocities."""
    positions = velocities = 0.0
    for index in range(tables.LANDMARK_SIZE):
        positions += (features[index] - rules.frames[frame, tables.FEATURES + index]) ** 2
        velocities += (
            features[tables.LANDMARK_SIZE + index] - rules.frames[frame, tables.FEATURES + tables.LANDMARK_SIZE + index]
        ) ** 2
    return positions + rules.config[0].velocity_weight ** 2 * velocities


@jit_only
def blend_reference(rules: RagdollRules, body: BodyArrays, agent: Any) -> None:
    """Write the body's reference frame, cross-fading from the former frame to the current one."""
    old_weight = agent.blending / max(1, agent.blending, rules.config[0].blend)
    for index in range(tables.FRAME_SIZE):
        body.reference[index] = (1 - old_weight) * rules.frames[agent.frame, index] + old_weight * rules.frames[
            agent.former, index
        ]


@jit_only
def imitation_weight(rules: RagdollRules, agent: Any) -> float:
    """Return the factor on the imitation rewards, which decays as the body trains."""
    config = rules.config[0]
    return config.floor + (1 - config.floor) * 0.5 ** (agent.practised / config.half_life)


@jit_only
def _write_features(body: BodyArrays, derived: Any, features: Table) -> None:
    """Write the body's landmark positions and velocities, relative to its pelvis and heading."""
    for first, landmarks, root in (
        (0, tables.LANDMARK_POSITIONS, tables.POSITION),
        (tables.LANDMARK_SIZE, tables.LANDMARK_VELOCITIES, tables.VELOCITY),
    ):
        for index in range(0, tables.LANDMARK_SIZE, 3):
            x, y, z = body.sensors[landmarks + index : landmarks + index + 3]
            ahead, left = to_heading_frame(derived, x - body.state[root], y - body.state[root + 1])
            features[first + index], features[first + index + 1] = ahead, left
            features[first + index + 2] = z - body.state[root + 2]
