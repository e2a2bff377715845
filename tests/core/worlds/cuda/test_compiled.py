"""The kernel as NVIDIA's tools compile it. This needs the `cuda` extra, but no GPU."""

import ctypes
import itertools
import re
from types import SimpleNamespace

import pytest
import torch
from llvmlite import binding as llvm

from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom.worlds.cuda.towns import ENTRY, move_in
from worldloom.worlds.cuda.trial import try_out

pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")

from worldloom.worlds.cuda import compiler, driver

CPU, H100 = torch.device("cpu"), (9, 0)
C_TYPES = {"u8": ctypes.c_uint8, "u64": ctypes.c_uint64, "f32": ctypes.c_float}


@pytest.fixture(scope="module")
def library():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=H100))
        return compiler.lower(*move_in(open_world(load("village")), CPU), H100)


@pytest.fixture(scope="module")
def parameter_types(library):
    return [C_TYPES[kind] for kind in re.findall(rf"\.param \.(\w+) {ENTRY}_param_", library.get_asm_str(H100))]


@pytest.fixture(scope="module")
def on_the_cpu(library, parameter_types):
    """What numba-cuda hands to NVVM, compiled for this processor: a function of a thread's place and the parameters."""
    place, linked = (ctypes.c_int32 * 3)(), llvm.parse_assembly("")
    for number, register in enumerate(("ctaid", "ntid", "tid")):
        llvm.add_symbol(f"{register}.x", ctypes.addressof(place) + 4 * number)
    for text in library.llvm_strs:
        text = re.sub(r"(?m)^(target |!nvvm).*$", "", text)
        text = re.sub(r'declare i32 @"llvm\.nvvm\.read\.ptx\.sreg\.(.+)"\(\)', r"@\1 = external global i32", text)
        text = re.sub(r'call i32 @"llvm\.nvvm\.read\.ptx\.sreg\.(.+)"\(\)', r"load i32, ptr @\1", text)
        linked.link_in(llvm.parse_assembly(text.replace("__nv_", "")))
    engine = llvm.create_mcjit_compiler(linked, llvm.Target.from_default_triple().create_target_machine(opt=0))
    function = ctypes.CFUNCTYPE(None, *parameter_types)(engine.get_function_address(ENTRY))

    def thread(where, parameters):
        place[:] = where
        function(*parameters)

    thread.engine = engine
    return thread


@pytest.fixture
def kernel(monkeypatch, on_the_cpu, parameter_types):
    """The real launcher, on a driver that reads the parameters as the PTX declares them and runs each thread."""

    def call(function, *arguments):
        if function.__name__ == "cuLaunchKernel":
            _, blocks, _, _, threads, _, _, _, _, address, _ = arguments
            pointers = (ctypes.c_void_p * len(parameter_types)).from_address(address)
            parameters = [kind.from_address(at) for kind, at in zip(parameter_types, pointers, strict=True)]
            for thread in range(blocks * threads):
                on_the_cpu((thread // threads, threads, thread % threads), parameters)

    monkeypatch.setattr(driver, "_call", call)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: SimpleNamespace(cuda_stream=0))
    return driver.LoadedKernel(b"", CPU)


def test_it_compiles_for_an_h100_within_the_limit_on_parameters(library, parameter_types):
    fields = [(f"p{number}", kind) for number, kind in enumerate(parameter_types)]
    ptx = library.get_asm_str(H100)

    assert 0 < ctypes.sizeof(type("Parameters", (ctypes.Structure,), {"_fields_": fields})) <= 4096
    assert f".text.{ENTRY}\0".encode() in library.get_cubin(H100).code
    assert ".local" not in ptx, "a thread keeps something in slow memory"
    assert not re.search(r"\b(add|sub|mul)\.f32", ptx), "without a rounding mode, these may be fused"


def test_remainders_are_exact_and_take_the_sign_of_the_divisor(library):
    pairs = list(itertools.product((-7.5, -6, -0.0, 0.5, 6, 1e9), (-3, -0.1, 0.1, 3)))

    assert [repr(compiler._remainder(a, b)) for a, b in pairs] == [repr(float(a) % b) for a, b in pairs]
    assert "__nv_fmodf" in library.get_llvm_str()


def test_the_compiled_rules_agree_with_the_cpus_to_the_last_bit(kernel, inventions, monkeypatch):
    monkeypatch.setattr("worldloom.worlds.cuda.trial._ROUNDING", 0)
    for universe in inventions(4):
        try_out(kernel, CPU, universe, worlds=7, steps=30)


def test_the_trial_before_training_passes(kernel):
    try_out(kernel, CPU, load("village"))
