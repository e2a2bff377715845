"""The towns' kernel as NVIDIA's tools compile it. This needs the `cuda` extra, but no GPU."""

import itertools

import pytest

from worldloom.kinds.town.cuda.build import TOWN_KERNEL_SPEC, town_kernel_binder
from worldloom.kinds.town.cuda.self_test import compare_with_cpu

pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")

from cuda_on_the_cpu import CPU, Lowered
from worldloom.jit.cuda import compiler


@pytest.fixture(scope="module")
def lowered(pytestconfig):
    return Lowered(TOWN_KERNEL_SPEC, pytestconfig.cache)


@pytest.fixture
def kernel(lowered, monkeypatch):
    return town_kernel_binder(lowered.launcher(monkeypatch))


def test_it_compiles_for_an_h100_within_the_limit_on_parameters(lowered):
    lowered.assert_fit_for_an_h100()


def test_remainders_are_exact_and_take_the_sign_of_the_divisor(lowered):
    pairs = list(itertools.product((-7.5, -6, -0.0, 0.5, 6, 1e9), (-3, -0.1, 0.1, 3)))

    assert [repr(compiler._remainder(a, b)) for a, b in pairs] == [repr(float(a) % b) for a, b in pairs]
    assert "__nv_fmodf" in "".join(lowered.llvm_modules)


def test_the_compiled_rules_agree_with_the_cpus_to_the_last_bit(kernel, random_universes, monkeypatch):
    monkeypatch.setattr("worldloom.kinds.town.cuda.self_test._TOLERANCE", 0)
    for universe in random_universes(4):
        compare_with_cpu(kernel, CPU, universe, worlds=7, steps=30)


def test_the_trial_before_training_passes(lowered, monkeypatch):
    TOWN_KERNEL_SPEC.self_test(lowered.launcher(monkeypatch), CPU)
