"""Setting the kernel up: its cache, and what happens when something goes wrong."""

import pkgutil
from types import SimpleNamespace

import pytest
import torch

from worldloom.jit.cache_key import source_hash
from worldloom.jit.cuda import build
from worldloom.kinds.board.cuda.build import SEARCH
from worldloom.kinds.town.cuda.build import TOWN_KERNEL_SPEC
from worldloom.training.envs.cuda_support import can_step_on, cpu_fallback_notice, make_cuda_env
from worldloom.training.learner_classes import learner_class
from worldloom.universe import load
from worldloom.worlds import open_world

ABSENT = torch.device("cuda", 99)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "user_cache_dir", lambda *_, **__: tmp_path / "cache")
    build.kernel_or_error.cache_clear()
    yield tmp_path / "cache"
    build.kernel_or_error.cache_clear()


@pytest.fixture
def builds(monkeypatch):
    """Stands in for the compiler and the device: a kernel is its machine code."""
    made = []
    monkeypatch.setattr(build, "_cache_key", lambda recipe, device: "test")
    monkeypatch.setattr(build, "_build_in_subprocess", lambda recipe, device: made.append(device) or b"machine code")
    monkeypatch.setattr(build, "_load_and_test", lambda recipe, cubin, device: cubin)
    return made


def notice_on_falling_back():
    village = load("village")
    assert not can_step_on(village, ABSENT)
    assert make_cuda_env(open_world(village), ABSENT) is None
    notice = cpu_fallback_notice(village, ABSENT)
    assert notice.startswith("The worlds step on the CPU")
    return notice


@pytest.mark.parametrize(("pack", "device"), [("village", "cpu"), ("village", "mps"), ("gym:CartPole-v1", "cuda")])
def test_where_there_never_is_a_kernel_there_is_no_notice(pack, device):
    universe, device = load(pack), torch.device(device)

    assert not can_step_on(universe, device)
    assert make_cuda_env(open_world(universe), device) is None
    assert cpu_fallback_notice(universe, device) is None


def test_without_the_extra_the_notice_names_it(monkeypatch):
    monkeypatch.setattr(build.metadata, "version", lambda name: build.metadata.distribution("not installed"))

    assert "the `cuda` extra is not installed" in notice_on_falling_back()


def test_a_build_that_fails_in_its_own_process_ends_in_a_notice_and_is_not_cached(monkeypatch, cache):
    monkeypatch.setattr(build, "_cache_key", lambda recipe, device: "test")

    assert "the CUDA kernel could not be built: its process ended with status 1: " in notice_on_falling_back()
    assert not cache.exists()


def test_an_unforeseen_error_ends_in_a_notice(builds, monkeypatch):
    monkeypatch.setattr(build, "_load_and_test", lambda recipe, cubin, device: 1 / 0)

    assert "ZeroDivisionError" in notice_on_falling_back()
    assert len(builds) == 1


def test_a_kernel_is_built_once_and_again_only_if_its_file_is_damaged(builds, cache):
    assert build.load_kernel(TOWN_KERNEL_SPEC, ABSENT) == build.load_kernel(TOWN_KERNEL_SPEC, ABSENT) == b"machine code"
    assert len(builds) == 1

    (stored,) = cache.iterdir()
    stored.write_bytes(stored.read_bytes()[:-1])

    assert build.load_kernel(TOWN_KERNEL_SPEC, ABSENT) == b"machine code"
    assert len(builds) == 2


def test_a_cache_that_cannot_be_written_does_no_harm(builds, cache):
    cache.write_text("a file, where the folder should be")

    assert build.load_kernel(TOWN_KERNEL_SPEC, ABSENT) == b"machine code"


def test_each_kernel_has_a_file_of_its_own(builds, cache):
    for recipe in (TOWN_KERNEL_SPEC, SEARCH, TOWN_KERNEL_SPEC, SEARCH):
        assert build.kernel_or_error(recipe, ABSENT) == b"machine code"

    assert sorted(path.name for path in cache.iterdir()) == ["search-test.cubin", "town-test.cubin"]
    assert len(builds) == 2


@pytest.mark.parametrize("recipe", [TOWN_KERNEL_SPEC, SEARCH], ids=lambda recipe: recipe.name)
def test_another_process_can_find_what_it_is_to_build(recipe):
    assert pkgutil.resolve_name(recipe.import_path) is recipe
    assert callable(pkgutil.resolve_name(recipe.function_path))
    assert source_hash(recipe.function_path.partition(":")[0]) != source_hash("worldloom.nothing")


def test_whatever_stands_in_a_kernels_way_is_told_in_words(builds, monkeypatch):
    monkeypatch.setattr(build, "_load_and_test", lambda recipe, cubin, device: 1 / 0)

    assert "ZeroDivisionError" in build.kernel_or_error(SEARCH, ABSENT)


def test_a_learner_whose_search_kernel_fails_says_so_once(monkeypatch):
    game = load("tictactoe")
    kind = learner_class("alphazero")
    learner = kind(game, kind.settings_type.for_pack(game), torch.Generator())
    monkeypatch.setattr(build.metadata, "version", lambda name: build.metadata.distribution("not installed"))
    monkeypatch.setattr(learner, "generator", SimpleNamespace(device=ABSENT))

    assert learner._load_cuda_search() is None
    assert learner.take_notices() == [
        "The search's trees are on the CPU, and only its network is on cuda:99: the `cuda` extra is not installed"
    ]
    assert learner.take_notices() == []


def test_a_kernel_is_built_again_if_its_arrays_lie_otherwise_in_memory(monkeypatch):
    monkeypatch.setattr(build.metadata, "version", lambda name: "1")
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device: (9, 0))
    first, second = (build._cache_key(TOWN_KERNEL_SPEC, ABSENT) for _ in range(2))
    monkeypatch.setattr("worldloom.kinds.town.cuda.batch._ROW_MAJOR_ARRAYS", ("observations",))

    assert first == second != build._cache_key(TOWN_KERNEL_SPEC, ABSENT)
