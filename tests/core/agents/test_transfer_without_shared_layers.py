import numpy as np

from worldloom.agents.transfer import copy_weights
from worldloom.universe import load


def test_separate_actor_and_critic_streams_take_their_inputs_by_name(write_pack, build):
    def town(*meters):
        bars = [{"name": meter, "base_depletion": 0} for meter in meters]
        return load(write_pack(meters[0], bars={"bars": bars}))

    old, new, stream = town("energy", "mood"), town("mood", "energy"), {"hidden_layers": [8]}
    separate = {"type": "dueling", "dueling": {"shared_layers": [], "value_stream": stream, "advantage_stream": stream}}
    policy, learner = build(old, "ppo", network=separate).policy(), build(new, "ppo", seed=1, network=separate)
    in_new = np.random.default_rng(0).normal(size=(200, new.observation.size))
    in_old = in_new[:, [new.observation.names.index(name) for name in old.observation.names]]

    copy_weights(policy, learner)

    assert old.observation.names != new.observation.names
    assert learner.policy().act(in_new).tolist() == policy.act(in_old).tolist()
