"""The numba decorators for kernel code, tuned so that it compiles in seconds and runs fast.

A decorated function allocates nothing and can be called from any kernel. Except with `jit_only`, it also still runs as
plain Python. There a record's `size` and `base` are NumPy's own attributes, so fields of those names are read by
subscript.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, TypeVar

from numba import njit
from numba.core import cgutils, compiler, compiler_machinery, lowering, typed_passes, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, overload, register_model

_Function = TypeVar("_Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy"}
"""numba's options for every kernel: no reference counts, and no checks for division by zero."""

part = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)
"""Decorates a function that only kernels call. Unlike the other decorators, it leaves no plain Python function."""

MARKED: list[Callable[..., Any]] = []
"""Every function decorated so far. The decorators register with the CPU's compiler; CUDA's finds the functions here."""


def rule(function: _Function) -> _Function:
    """Compile a function for small code size. It suits code that branches by world, whose loops are too short to gain
    from unrolling or vectorising."""
    return _mark(function, forceinline=False, pipeline_class=_CompactCompiler)


def inline(function: _Function) -> _Function:
    """Compile like `jit_compact`, and inline into each caller. It suits a function that is small or has one caller."""
    return _mark(function, forceinline=True, pipeline_class=_CompactCompiler)


def sweep(function: _Function) -> _Function:
    """Compile with full optimisation. It suits inner loops that do the same to many worlds, and so vectorise."""
    return _mark(function, forceinline=False)


def _mark(function: _Function, **options: Any) -> _Function:
    overload(function, OPTIONS | options, strict=False, target="cpu")(lambda *arguments: function)
    MARKED.append(function)
    return function


class _CompactLower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.builder.function.attributes.add("optsize")
        arguments = zip(self.fndesc.argtypes, self.call_conv.get_arguments(self.builder.function), strict=False)
        for _, pointer in takewhile(lambda pair: isinstance(pair[0], _Reference), arguments):
            pointer.add_attribute("noalias")  # nothing writes the tuple, so its fields need reading only once


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CompactLowering(typed_passes.NativeLowering):
    _name = "worldloom_compact_lowering"
    lowering_class = _CompactLower


class _CompactCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        usual = typed_passes.NativeLowering
        pipeline.passes = [(_CompactLowering if step is usual else step, text) for step, text in pipeline.passes]
        pipeline.finalize()
        return [pipeline]


class _Reference(types.Type):
    """The numba type of a pointer to a named tuple."""

    def __init__(self, referent: Any) -> None:
        self.referent = referent
        super().__init__(f"&{referent.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.referent


@register_model(_Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.referent).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.referent[reference.referent.fields.index(name)]


@lower_getattr_generic(_Reference)
def _load_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.referent.fields.index(name)))


@intrinsic
def by_reference(context: Any, record: Any) -> Any:
    """Return a pointer to a named tuple of arrays, which is valid until the caller returns.

    Its fields read as before. Passed by value, the tuple would cost each call a copy of hundreds of words.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(record)(record), emit


@intrinsic
def by_value(context: Any, reference: Any) -> Any:
    """Return the named tuple that `by_reference` was given, so that it can be passed to another kernel."""
    return reference.referent(reference), lambda context, builder, signature, arguments: builder.load(arguments[0])
