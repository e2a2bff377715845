"""A kernel as NVIDIA's tools compile it, run on this processor. This needs the `cuda` extra, but no GPU."""

import ctypes
import hashlib
import pkgutil
import re
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from llvmlite import binding as llvm

from worldloom.jit.cuda import build, compiler, driver
from worldloom.jit.cuda.arguments import ENTRY_NAME

CPU, H100 = torch.device("cpu"), (9, 0)
C_TYPES = {"u8": ctypes.c_uint8, "u64": ctypes.c_uint64, "f32": ctypes.c_float, "f64": ctypes.c_double}
C_NAMES = {"__nv_isnand": "isnan", "__nv_": ""}


def compile_for_an_h100(recipe, cache):
    """The compilers' output. It takes many seconds, so pytest's cache keeps it until a source or a library changes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("torch.cuda.get_device_capability", lambda device: H100)
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=H100))
        libraries = sorted(f"{library.name} {library.version}" for library in metadata.distributions())
        inputs = repr((build._cache_key(recipe, CPU), libraries, Path(__file__).read_bytes()))
        key, digest = f"cuda/{recipe.name}", hashlib.sha256(inputs.encode()).hexdigest()
        if (output := cache.get(key, {})).get("digest") != digest:
            library = compiler.compile_kernel(
                pkgutil.resolve_name(recipe.function_path), recipe.example_arguments(), H100
            )
            output = {
                "digest": digest,
                "llvm": list(library.llvm_strs),
                "ptx": library.get_asm_str(H100),
                "cubin": bytes(library.get_cubin(H100).code).hex(),
            }
            cache.set(key, output)
    return output["llvm"], output["ptx"], bytes.fromhex(output["cubin"])


class Lowered:
    """What numba-cuda hands to NVVM for a recipe, compiled both for an H100 and for this processor."""

    def __init__(self, recipe, cache):
        self.llvm_modules, self.ptx, self.cubin = compile_for_an_h100(recipe, cache)
        self._parameter_types = [
            C_TYPES[kind] for kind in re.findall(rf"\.param \.(\w+) {ENTRY_NAME}_param_", self.ptx)
        ]
        self._place, linked = (ctypes.c_int32 * 3)(), llvm.parse_assembly("")
        for number, register in enumerate(("ctaid", "ntid", "tid")):
            llvm.add_symbol(f"{register}.x", ctypes.addressof(self._place) + 4 * number)
        for text in self.llvm_modules:
            text = re.sub(r"(?m)^(target |!nvvm).*$", "", text)
            text = re.sub(r'declare i32 @"llvm\.nvvm\.read\.ptx\.sreg\.(.+)"\(\)', r"@\1 = external global i32", text)
            text = re.sub(r'call i32 @"llvm\.nvvm\.read\.ptx\.sreg\.(.+)"\(\)', r"load i32, ptr @\1", text)
            for nvidias, usual in C_NAMES.items():
                text = text.replace(nvidias, usual)
            linked.link_in(llvm.parse_assembly(text))
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
        self._engine = llvm.create_mcjit_compiler(linked, machine)
        self._thread = ctypes.CFUNCTYPE(None, *self._parameter_types)(self._engine.get_function_address(ENTRY_NAME))

    def assert_fit_for_an_h100(self):
        fields = [(f"p{number}", kind) for number, kind in enumerate(self._parameter_types)]
        assert 0 < ctypes.sizeof(type("Parameters", (ctypes.Structure,), {"_fields_": fields})) <= 4096
        assert f".text.{ENTRY_NAME}\0".encode() in self.cubin
        assert ".local" not in self.ptx, "a thread keeps something in slow memory"
        assert not re.search(r"\b(add|sub|mul)\.f(32|64)", self.ptx), "without a rounding mode, these may be fused"

    def launcher(self, monkeypatch):
        """The real one, on a driver that reads the parameters as the PTX declares them and runs each thread."""
        monkeypatch.setattr(driver, "_call", self._call)
        monkeypatch.setattr(driver, "_current_stream", lambda device: 0)
        return driver.LoadedKernel(b"", CPU)

    def _call(self, function, *arguments):
        if function.__name__ == "cuLaunchKernel":
            _, blocks, _, _, threads, _, _, _, _, address, _ = arguments
            pointers = (ctypes.c_void_p * len(self._parameter_types)).from_address(address)
            parameters = [kind.from_address(at) for kind, at in zip(self._parameter_types, pointers, strict=True)]
            for thread in range(blocks * threads):
                self._place[:] = thread // threads, threads, thread % threads
                self._thread(*parameters)
