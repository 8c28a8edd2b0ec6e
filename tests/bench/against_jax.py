#!/usr/bin/env python3
"""Holds collectives and LAPACK calls to JAX, on eight CPU devices. Run it in a Python with JAX.

Each program is compiled with a dump. `hloscope-cli run` must give JAX's results on the first stage
and on the last, and with --bisect every stage must agree. Exits 1 on a failure.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=8"
os.environ["JAX_ENABLE_X64"] = "1"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

Function = Callable[..., Any]
MESH = Mesh(np.array(jax.devices()).reshape(2, 4), ("x", "y"))
BOTH = ("x", "y")
RANDOM = np.random.default_rng(0)


@dataclass(frozen=True)
class Program:
    name: str
    function: Function
    arguments: tuple[Any, ...]


def normal(*sizes: int, dtype: Any = np.float32) -> Any:
    values = RANDOM.normal(size=sizes) + 1j * RANDOM.normal(size=sizes)
    return (values if np.issubdtype(dtype, np.complexfloating) else values.real).astype(dtype)


def placed(array: Any, *spec: Any) -> Any:
    return jax.device_put(array, NamedSharding(MESH, P(*spec)))


def cut(array: Any, *spec: Any) -> Any:
    return lax.with_sharding_constraint(array, NamedSharding(MESH, P(*spec)))


def manual_programs() -> Iterator[Program]:
    """Each collective by name, in a region where every device has a [8, 4] tile."""
    ring = [(i, (i + 1) % 4) for i in range(4)]
    bodies: dict[str, Function] = {
        "psum": lambda a: lax.psum(a, "x"),
        "psum_of_two": lambda a: sum(lax.psum((a, a * a), BOTH)),
        "pmax": lambda a: lax.pmax(a, "y"),
        "psum_in_groups": lambda a: lax.all_gather(
            a, "y", axis_index_groups=[[3, 0], [1, 2]], tiled=True
        ),
        "all_gather": lambda a: lax.all_gather(a, ("y", "x"), axis=1, tiled=True),
        "psum_scatter": lambda a: lax.psum_scatter(a, "y", scatter_dimension=1, tiled=True),
        "all_to_all": lambda a: lax.all_to_all(a, "y", 0, 1, tiled=True),
        "all_to_all_of_both": lambda a: lax.all_to_all(a, BOTH, 0, 0, tiled=True),
        "ppermute": lambda a: lax.ppermute(a, "y", ring),
        "ppermute_with_gaps": lambda a: lax.ppermute(a, BOTH, [(0, 5), (5, 2), (3, 3)]),
        "axis_index": lambda a: a + 10 * lax.axis_index("x") + lax.axis_index("y"),
        "ring_in_a_loop": lambda a: lax.fori_loop(
            0, 3, lambda _, b: a + lax.ppermute(b, "y", ring), a
        ),
        "branch_by_device": lambda a: lax.cond(
            lax.axis_index("x") == 0, lambda: lax.psum(a, "y"), lambda: -a
        ),
    }
    tiles = P("x", "y")
    for name, body in bodies.items():
        mapped = jax.shard_map(body, mesh=MESH, in_specs=tiles, out_specs=tiles, check_vma=False)
        yield Program(name, mapped, (placed(normal(16, 16), "x", "y"),))
    partly = jax.shard_map(
        lambda a: lax.psum(a, "x") * a,
        mesh=MESH,
        in_specs=P("x"),
        out_specs=P("x"),
        axis_names={"x"},
    )
    yield Program("partly_manual", partly, (placed(normal(16, 16), "x", "y"),))


def partitioned_programs() -> Iterator[Program]:
    """The partitioner chooses the collectives. Neither 13 nor 7 divides by an axis."""
    bodies: dict[str, Function] = {
        "product": lambda a: cut(a, "x", "y") @ cut(a.T, "y", None),
        "uneven_sum": lambda a: cut(a[:13, :7], "y", "x").sum(0),
        "uneven_max": lambda a: cut(-abs(a[:13, :7]), BOTH).max(0),
        "uneven_product": lambda a: cut(a[:7, :13], None, "y") @ cut(a[:13], "y", "x"),
        "uneven_reverse": lambda a: cut(cut(a[:13], "y")[::-1], "y") * 2,
        "uneven_windows": lambda a: lax.reduce_window(
            cut(a[:13], "y"), 0.0, lax.add, (3, 1), (1, 1), "SAME"
        ),
        "uneven_sort": lambda a: jnp.sort(cut(a[:13, :7], "x", "y"), axis=1),
        "reshard": lambda a: cut(cut(a, BOTH, None) + 1, None, ("y", "x")),
        "roll": lambda a: cut(jnp.roll(a, 3, 1), "x", "y"),
    }
    for name, body in bodies.items():
        yield Program(name, body, (placed(normal(16, 16), "x", "y"),))


def solver_programs() -> Iterator[Program]:
    """Results that do not depend on the signs of vectors."""

    def adjoint(a: Any) -> Any:
        return a.conj().swapaxes(-1, -2)

    def solvers(a: Any, wide: Any) -> Any:
        positive = a @ adjoint(a) + jnp.eye(5, dtype=a.dtype)
        values, vectors = jnp.linalg.eigh(positive)
        u, s, vh = jnp.linalg.svd(wide, full_matrices=False)
        roots, right = jnp.linalg.eig(a)
        return (
            jnp.linalg.cholesky(positive),
            jnp.linalg.solve(a, a + 1),
            *lax.linalg.lu(wide),
            *jnp.linalg.qr(adjoint(wide), mode="complete"),
            values,
            abs(vectors),
            s,
            abs(u),
            abs(vh),
            (right * roots[..., None, :]) @ jnp.linalg.inv(right),
            lax.linalg.triangular_solve(
                positive, wide[..., :5], transpose_a=True, conjugate_a=True
            ),
            lax.linalg.tridiagonal_solve(
                a[:, 0].at[:, 0].set(0), a[:, 1], a[:, 2].at[:, -1].set(0), a
            ),
        )

    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        arguments = normal(2, 5, 5, dtype=dtype), normal(2, 3, 6, dtype=dtype)
        yield Program(f"solvers_{dtype.__name__}", solvers, arguments)


def failures(program: Program, cli: Path, folder: Path, bisect: bool) -> Iterator[str]:
    dump = folder / "dump"
    options = {
        "xla_dump_to": str(dump),
        "xla_dump_hlo_pass_re": ".*",
        "xla_dump_large_constants": True,
    }
    compiled = jax.jit(program.function).lower(*program.arguments).compile(options)
    expected = jax.tree.leaves(compiled(*program.arguments))
    inputs = []
    for i, argument in enumerate(program.arguments):
        np.save(folder / f"in_{i}.npy", np.asarray(argument))
        inputs.append(f"--input={folder}/in_{i}.npy")
    for stage in ("first", "last"):
        command = [cli, "run", dump, "--stage", stage, *inputs, "--output-dir", folder / stage]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            yield f"{stage} stage: {done.stderr.strip()}"
            continue
        for i, wanted in enumerate(expected):
            got = np.load(folder / stage / f"out_{i}.npy")
            if got.shape != wanted.shape or not np.allclose(got, wanted, rtol=1e-3, atol=1e-4):
                yield f"{stage} stage: output {i} differs"
    if bisect:
        done = subprocess.run([cli, "bisect", dump, *inputs], capture_output=True, text=True)
        if done.returncode != 0:
            yield f"bisect: {done.stdout.strip()}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path("build/release/bin/hloscope-cli"))
    parser.add_argument("--only", default="", help="only the programs whose name has this")
    parser.add_argument("--bisect", action="store_true")
    arguments = parser.parse_args()
    programs = [*manual_programs(), *partitioned_programs(), *solver_programs()]
    programs = [program for program in programs if arguments.only in program.name]
    failed = 0
    for program in programs:
        with tempfile.TemporaryDirectory() as folder:
            found = list(failures(program, arguments.cli, Path(folder), arguments.bisect))
        for failure in found:
            print(f"{program.name}: {failure}", flush=True)
        failed += bool(found)
    print(f"against JAX: {len(programs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
