"""Writes what JAX has of a program to files that hloscope reads."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache


def stage_of(program: Any, args: Sequence[Any]) -> Any:
    """The Lowered or Compiled that `program` is, or that it gives for `args`."""
    if isinstance(program, jax.stages.Lowered | jax.stages.Compiled):
        return program
    if not callable(program):
        raise TypeError(
            f"expected a function, or what lower or compile returned, not {type(program).__name__}"
        )
    return (program if hasattr(program, "lower") else jax.jit(program)).lower(*args)


def write_module(stage: Any, folder: Path) -> Path:
    if isinstance(stage, jax.stages.Compiled):
        module = stage.runtime_executable().hlo_modules()[0]
        path = folder / f"{Path(module.name).name}.pb"
        path.write_bytes(module.as_serialized_hlo_module_proto())
        return path
    # Unlike HLO's proto, this has the number of devices.
    module = stage.compiler_ir("stablehlo")
    path = folder / f"{Path(module.operation.attributes['sym_name'].value).name}.mlirbc"
    with path.open("wb") as file:
        module.operation.write_bytecode(file)
    return path


@contextlib.contextmanager
def without_compilation_cache() -> Iterator[None]:
    """XLA runs no pass on a program that JAX finds there."""
    was_enabled = jax.config.jax_enable_compilation_cache
    jax.config.update("jax_enable_compilation_cache", False)
    compilation_cache.reset_cache()
    try:
        yield
    finally:
        jax.config.update("jax_enable_compilation_cache", was_enabled)
        compilation_cache.reset_cache()


def write_dump(stage: Any, folder: Path) -> Path:
    if isinstance(stage, jax.stages.Compiled):
        raise ValueError("passes=True must compile: give the function, or what lower returned")
    dump = folder / "dump"
    options = {
        "xla_dump_to": str(dump),
        "xla_dump_hlo_pass_re": ".*",
        "xla_dump_large_constants": True,
    }
    with without_compilation_cache():
        stage.compile(options)
    return dump


def traced_arguments(program: Any, args: Sequence[Any]) -> list[Any]:
    """Without those that jit treats as static."""
    info = getattr(program, "_jit_info", None)
    numbers = {number % len(args) for number in getattr(info, "static_argnums", ())}
    if names := getattr(info, "static_argnames", ()):
        parameters = inspect.signature(program).parameters
        numbers |= {number for number, name in enumerate(parameters) if name in names}
    return [arg for number, arg in enumerate(args) if number not in numbers]


def write_inputs(program: Any, stage: Any, args: Sequence[Any], folder: Path) -> list[Path]:
    """A file for each parameter of the module. None if the arguments are only shapes."""
    if not args:
        return []
    leaves = jax.tree.leaves(traced_arguments(program, args))
    if any(isinstance(leaf, jax.ShapeDtypeStruct) for leaf in leaves):
        return []
    expected = jax.tree.leaves(stage.args_info)
    try:
        kept = kept_arguments(stage)
    except (AttributeError, KeyError):
        kept = None
    if kept is None or len(leaves) != len(expected):
        warnings.warn(
            "hloscope cannot tell which arguments the module takes, and will use seeded inputs",
            stacklevel=3,
        )
        return []
    paths = [folder / f"in_{number}.npy" for number in range(len(kept))]
    for path, index in zip(paths, kept, strict=True):
        np.save(path, as_numpy(leaves[index], expected[index].dtype))
    return paths


def kept_arguments(stage: Any) -> list[int]:
    """JAX drops the arguments that a function does not use, and tells which only privately."""
    if isinstance(stage, jax.stages.Compiled):
        return sorted(stage._executable._kept_var_idx)
    return sorted(stage._lowering.compile_args["kept_var_idx"])


def as_numpy(leaf: Any, dtype: Any) -> Any:
    """A type that numpy lacks is saved as void items."""
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return np.asarray(jax.random.key_data(leaf))
    array = np.asarray(leaf).astype(dtype, copy=False)
    return array.view(f"V{array.itemsize}") if array.dtype.type.__module__ == "ml_dtypes" else array
