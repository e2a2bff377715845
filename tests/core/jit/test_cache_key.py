"""A kernel's cache key covers the sources that it compiles, and little else."""

import ast
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import worldloom
from worldloom.jit import cache_key

ROOT = Path(worldloom.__file__).parent
CPU_KERNELS = sorted(
    ".".join(file.relative_to(ROOT.parent).with_suffix("").parts)
    for file in ROOT.rglob("*.py")
    if "@jit_kernel" in file.read_text(encoding="utf-8")
)
KERNELS = dict.fromkeys(CPU_KERNELS, "_compile") | {
    "worldloom.kinds.town.cuda.kernel": "cuda_town_kernel",
    "worldloom.kinds.board.cuda.kernel": "search",
}


def file_of(module):
    return Path(find_spec(module).origin)


@cache
def definitions(module):
    """What each top-level name of a module is: a module and a name in it, or the statement that defines it."""
    found = {}
    for node in ast.parse(file_of(module).read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("worldloom"):
            found |= {alias.asname or alias.name: (node.module, alias.name) for alias in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
            found |= {name.id: node for name in names if isinstance(name.ctx, ast.Store)}
    return found


def compiled_sources(module, name):
    """The files that define a function, and each function, class and constant that it names, directly or not."""
    seen, pending, files = set(), [(module, name)], set()
    while pending:
        module, name = entry = pending.pop()
        definition = None if entry in seen else definitions(module).get(name)
        seen.add(entry)
        if isinstance(definition, tuple):
            pending.append(definition)
        elif definition:
            files.add(file_of(module))
            for node in ast.walk(definition):
                match node:
                    case ast.Name(name):
                        pending.append((module, name))
                    case ast.Attribute(ast.Name(owner), name) if (
                        isinstance(source := definitions(module).get(owner), tuple)
                        and file_of(source[0]).with_name(f"{source[1]}.py").is_file()
                    ):
                        pending.append((".".join(source), name))
    return files


@pytest.mark.parametrize("module", KERNELS)
def test_an_edit_to_any_source_that_a_kernel_compiles_changes_its_key(module, monkeypatch):
    before, sources = cache_key.source_hash(module), compiled_sources(module, KERNELS[module])
    assert len(sources) > 4

    for edited in sources:
        monkeypatch.setattr(cache_key, "_read", lambda file, edited=edited: file.read_bytes() + b"#" * (file == edited))
        assert cache_key.source_hash(module) != before, edited


@pytest.mark.parametrize("module", KERNELS)
def test_an_edit_to_a_schema_or_a_compiler_recompiles_no_kernel(module):
    parts = {
        part for file in cache_key.imported_sources(module) for part in file.relative_to(ROOT).with_suffix("").parts
    }

    assert not parts & {"schema", "compiler", "universe", "worlds"}


def test_every_cached_kernel_closes_over_its_key():
    assert len(CPU_KERNELS) >= 6
    for module in CPU_KERNELS:
        cached = [value for value in vars(import_module(module)).values() if hasattr(value, "py_func")]
        cached = [kernel for kernel in cached if kernel.py_func.__module__ == module and kernel.stats.cache_path]
        assert cached
        for kernel in cached:
            assert cache_key.source_hash(module) in [cell.cell_contents for cell in kernel.py_func.__closure__]
