"""The towns' kernel as NVIDIA's tools compile it. This needs the `cuda` extra, but no GPU."""

import itertools

import pytest

from worldloom.worlds.cuda.building import TOWN, town_kernel
from worldloom.worlds.cuda.trial import try_out

pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")

from worldloom.worlds.cuda import compiler

from .lowered import CPU, Lowered


@pytest.fixture(scope="module")
def lowered(pytestconfig):
    return Lowered(TOWN, pytestconfig.cache)


@pytest.fixture
def kernel(lowered, monkeypatch):
    return town_kernel(lowered.launcher(monkeypatch))


def test_it_compiles_for_an_h100_within_the_limit_on_parameters(lowered):
    lowered.assert_fit_for_an_h100()


def test_remainders_are_exact_and_take_the_sign_of_the_divisor(lowered):
    pairs = list(itertools.product((-7.5, -6, -0.0, 0.5, 6, 1e9), (-3, -0.1, 0.1, 3)))

    assert [repr(compiler._remainder(a, b)) for a, b in pairs] == [repr(float(a) % b) for a, b in pairs]
    assert "__nv_fmodf" in "".join(lowered.llvm_modules)


def test_the_compiled_rules_agree_with_the_cpus_to_the_last_bit(kernel, inventions, monkeypatch):
    monkeypatch.setattr("worldloom.worlds.cuda.trial._ROUNDING", 0)
    for universe in inventions(4):
        try_out(kernel, CPU, universe, worlds=7, steps=30)


def test_the_trial_before_training_passes(lowered, monkeypatch):
    TOWN.try_out(lowered.launcher(monkeypatch), CPU)
