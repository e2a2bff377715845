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

JIT_OPTIONS = {"_nrt": False, "error_model": "numpy"}
"""numba's options for every kernel: no reference counts, and no checks for division by zero."""

jit_kernel = njit(nogil=True, cache=True, no_cfunc_wrapper=True, **JIT_OPTIONS)
"""Decorates a kernel, which Python calls. It releases the GIL, is cached, and must close over its `source_hash`."""

jit_only = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **JIT_OPTIONS)
"""Decorates a function that only kernels call. Unlike the other decorators, it leaves no plain Python function."""

JIT_FUNCTIONS: list[Callable[..., Any]] = []
"""Every function decorated so far. The decorators register with the CPU's compiler; CUDA's finds the functions here."""


def jit_compact(function: _Function) -> _Function:
    """Compile a function for small code size. It suits code that branches by world, whose loops are too short to gain
    from unrolling or vectorising."""
    return _register(function, forceinline=False, pipeline_class=_CompactCompiler)


def jit_inline(function: _Function) -> _Function:
    """Compile like `jit_compact`, and inline into each caller. It suits a function that is small or has one caller."""
    return _register(function, forceinline=True, pipeline_class=_CompactCompiler)


def jit_vectorised(function: _Function) -> _Function:
    """Compile with full optimisation. It suits inner loops that do the same to many worlds, and so vectorise."""
    return _register(function, forceinline=False)


def _register(function: _Function, **options: Any) -> _Function:
    overload(function, JIT_OPTIONS | options, strict=False, target="cpu")(lambda *arguments: function)
    JIT_FUNCTIONS.append(function)
    return function


class _CompactLower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.builder.function.attributes.add("optsize")
        arguments = zip(self.fndesc.argtypes, self.call_conv.get_arguments(self.builder.function), strict=False)
        for _, pointer in takewhile(lambda pair: isinstance(pair[0], _TupleReference), arguments):
            pointer.add_attribute("noalias")  # nothing writes the tuple, so its fields need reading only once


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CompactLowering(typed_passes.NativeLowering):
    _name = "worldloom_compact_lowering"
    lowering_class = _CompactLower


class _CompactCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        default_lowering = typed_passes.NativeLowering
        pipeline.passes = [
            (_CompactLowering if step is default_lowering else step, text) for step, text in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


class _TupleReference(types.Type):
    """The numba type of a pointer to a named tuple."""

    def __init__(self, referent: Any) -> None:
        self.referent = referent
        super().__init__(f"&{referent.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.referent


@register_model(_TupleReference)
class _TupleReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _TupleReference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.referent).get_value_type().as_pointer())


@infer_getattr
class _TupleReferenceFields(AttributeTemplate):
    key = _TupleReference

    def generic_resolve(self, reference: _TupleReference, name: str) -> Any:
        return reference.referent[reference.referent.fields.index(name)]


@lower_getattr_generic(_TupleReference)
def _load_field(context: Any, builder: Any, reference: _TupleReference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.referent.fields.index(name)))


@intrinsic
def by_reference(context: Any, record: Any) -> Any:
    """Return a pointer to a named tuple of arrays, which is valid until the caller returns.

    Its fields read as before. Passed by value, the tuple would cost each call a copy of hundreds of words.
    """

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _TupleReference(record)(record), codegen


@intrinsic
def by_value(context: Any, reference: Any) -> Any:
    """Return the named tuple that `by_reference` was given, so that it can be passed to another kernel."""
    return reference.referent(reference), lambda context, builder, signature, arguments: builder.load(arguments[0])
