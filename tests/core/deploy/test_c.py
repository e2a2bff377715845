import ctypes
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.agents import Policy
from worldloom.deploy import export_policy

_STRICTLY = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def compiled(trained, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    export_policy(trained, folder / "policy.c")
    subprocess.run(["cc", *_STRICTLY, "-shared", "-fPIC", "policy.c", "-o", "policy.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "policy.so"))


@pytest.mark.parametrize("kind", ["feedforward", "dueling", "structured"])
def test_the_compiled_file_takes_the_policys_actions(scrambled, situations, tmp_path, kind):
    trained = scrambled(kind)
    act, policy = compiled(trained, tmp_path).policy_act, Policy(trained.network)
    observations, masks = situations(trained.universe)

    masked = [act(row.tobytes(), mask.tobytes()) for row, mask in zip(observations, masks, strict=True)]
    unmasked = [act(row.tobytes(), None) for row in observations]

    assert masked == policy.act(observations, masks).tolist()
    assert unmasked == policy.act(observations).tolist()


def test_continuous_actions_come_in_the_worlds_units_and_within_its_bounds(scrambled, situations, tmp_path):
    trained = scrambled("continuous")
    act, (observations, _) = compiled(trained, tmp_path).policy_act, situations(trained.universe)
    actions = np.zeros((len(observations), 1), np.float32)

    for row, action in zip(observations, actions, strict=True):
        act(row.tobytes(), action.ctypes.data_as(ctypes.c_void_p))

    np.testing.assert_allclose(actions, Policy(trained.network).act(observations), atol=1e-5)
    assert np.abs(actions).min() < np.abs(actions).max() == 2


def test_each_of_several_choices_gets_its_best_allowed_option(scrambled, situations, tmp_path):
    trained = scrambled("choices")
    act, policy = compiled(trained, tmp_path).policy_act, Policy(trained.network)
    observations, masks = situations(trained.universe)
    masked, unmasked = np.zeros((2, len(observations), 3), np.intc)

    for index, row in enumerate(observations):
        act(row.tobytes(), masks[index].tobytes(), masked[index].ctypes.data_as(ctypes.c_void_p))
        act(row.tobytes(), None, unmasked[index].ctypes.data_as(ctypes.c_void_p))

    assert masked.tolist() == policy.act(observations, masks).tolist()
    assert unmasked.tolist() == policy.act(observations).tolist()


def test_names_stay_text_whatever_they_hold(scrambled, tmp_path):
    trained, name = scrambled("feedforward"), '*/ "; ??/ \\\n#error $pack %s é1 🛏'
    universe = trained.universe
    names = (name, *universe.action_names[1:])
    universe = replace(universe, action_names=names, source=replace(universe.source, name=name))

    library = compiled(replace(trained, universe=universe), tmp_path)

    stored = (ctypes.c_char_p * len(names)).in_dll(library, "policy_action_names")
    assert tuple(each.decode() for each in stored) == names


def test_a_recurrent_policy_is_refused_with_the_reason(scrambled, tmp_path):
    with pytest.raises(WorldloomError, match=r"recurrent.*ONNX"):
        export_policy(scrambled("recurrent"), tmp_path / "policy.c")
    assert not list(tmp_path.iterdir())
