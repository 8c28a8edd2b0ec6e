"""Real XLA, for hloscope, which runs this in the user's Python.

A request is a line of JSON on standard input, and so is each answer on standard output. The first
answer comes unasked, and gives the version of jaxlib. Modules and arrays travel as files.
"""

import contextlib
import functools
import hashlib
import io
import itertools
import json
import math
import os
import resource
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Python may print as it starts, so an answer is marked.
MARK = "\nhloscope-answer "


@functools.cache
def jaxlib_core() -> Any:
    from jax._src import lib

    return getattr(lib, "_jax", None) or lib.xla_extension


@functools.cache
def cpu_client(device_count: int) -> Any:
    from jax._src.lib import xla_client

    # Loading these registers LAPACK's custom calls.
    from jaxlib import lapack  # noqa: F401

    return xla_client.make_cpu_client(num_devices=device_count)


def devices_for(request: Json) -> list[Any]:
    import jax

    backend, count = request["backend"], request["replicas"] * request["partitions"]
    try:
        devices = cpu_client(count).devices() if backend == "cpu" else jax.devices(backend)
    except RuntimeError as error:
        raise ValueError(
            f"the JAX of {sys.executable} has no '{backend}' back end. A GPU needs a plugin, "
            f'as from `pip install "jax[cuda12]"`; or choose cpu. ({error})'
        ) from error
    if len(devices) < count:
        raise ValueError(f"{count} devices are wanted, and {backend} has {len(devices)}")
    return list(devices[:count])


def flag_value(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with contextlib.suppress(ValueError):
            value: int | float = number(text)
            return value
    return text


def bytecode_of(module: Any) -> bytes:
    bytecode = io.BytesIO()
    module.operation.write_bytecode(bytecode)
    return bytecode.getvalue()


def for_shardy(program: bytes) -> bytes:
    """One result with a sharding of the older kind alone would make XLA give up Shardy, and then
    fail on Shardy's custom calls. A result is replicated by default, so that can go unsaid."""
    from jax.interpreters.mlir import ir, make_ir_context

    with make_ir_context():
        module = ir.Module.parse(program)
        main = ir.SymbolTable(module.operation)["main"].attributes
        if "res_attrs" in main:
            said = ("mhlo.sharding", '"{replicated}"')
            main["res_attrs"] = ir.ArrayAttr.get([
                ir.DictAttr.get({a.name: a.attr for a in result if (a.name, str(a.attr)) != said})
                for result in main["res_attrs"]
            ])  # fmt: skip
        return bytecode_of(module)


def compile_module(request: Json, devices: list[Any]) -> Any:
    import numpy as np
    from jax._src.lib import xla_client

    core, options = jaxlib_core(), xla_client.CompileOptions()
    options.num_replicas, options.num_partitions = request["replicas"], request["partitions"]
    ids = np.array([device.id for device in devices]).reshape(request["replicas"], -1)
    options.device_assignment = xla_client.DeviceAssignment.create(ids)
    options.executable_build_options.use_spmd_partitioning = request["partitions"] > 1
    options.env_option_overrides = [(name, flag_value(text)) for name, text in request["flags"]]
    proto = Path(request["module"]).read_bytes()
    client, program = devices[0].client, core.mlir.hlo_to_stablehlo(proto)
    if b"xla.sdy." in proto:
        options.executable_build_options.use_shardy_partitioner = True
        program = for_shardy(program)
    if hasattr(client, "compile_and_load"):
        return client.compile_and_load(program, xla_client.DeviceList(tuple(devices)), options)
    return client.compile(program, options)


class CodeGenerationStop:
    """Ends a compilation after its last pass, where jaxlib has a hook for that."""

    def __init__(self) -> None:
        self.is_wanted = self.has_stopped = False
        # It stays for good: jaxlib takes a GPU's hook by one name and gives it back by another.
        with contextlib.suppress(ImportError, AttributeError, NotImplementedError):
            from jax.extend import xla

            stage = xla.PipelineStage.POST_SCHEDULER
            xla.register_hlo_module_transformation(self.after_passes, name="hloscope", stage=stage)

    def after_passes(self, _: bytes) -> None:
        if self.is_wanted:
            self.has_stopped = True
            raise InterruptedError


code_generation_stop = functools.cache(CodeGenerationStop)


def record(request: Json) -> Json:
    devices, stop = devices_for(request), code_generation_stop()
    stop.is_wanted, stop.has_stopped = True, False
    try:
        compile_module(request, devices)
    except Exception:
        if not stop.has_stopped:
            raise
    finally:
        stop.is_wanted = False
    return {}


class Tiling:
    """How an executable has one array cut among the partitions."""

    def __init__(self, sharding: Any, rank: int, partitions: int) -> None:
        from jax._src.lib import xla_client

        self.counts, order = [1] * rank, list(range(partitions))
        if sharding is not None and sharding.tile_assignment_dimensions:
            self.counts = sharding.tile_assignment_dimensions[:rank]
            order = xla_client.HloSharding.from_proto(sharding).tile_assignment_devices()
        self.copies = partitions // math.prod(self.counts)
        tiles = itertools.product(*map(range, self.counts), range(self.copies))
        self.places = dict(zip(order, tiles, strict=True))  # The tile's index, and which copy.

    def box(self, partition: int, sizes: Sequence[int]) -> tuple[slice, ...]:
        index = self.places[partition][:-1]
        return tuple(slice(i * size, (i + 1) * size) for i, size in zip(index, sizes, strict=True))

    def cut(self, whole: Any, partition: int) -> Any:
        import numpy as np

        sizes = [-(-size // count) for size, count in zip(whole.shape, self.counts, strict=True)]
        part, tile = whole[self.box(partition, sizes)], np.zeros(sizes, whole.dtype)
        tile[tuple(map(slice, np.shape(part)))] = part
        return tile

    def join(self, tiles: list[Any], sizes: Sequence[int], copy: int) -> Any:
        import numpy as np

        whole = np.zeros(np.multiply(tiles[0].shape, self.counts).astype(int), tiles[0].dtype)
        for partition, tile in enumerate(tiles):
            if self.places[partition][-1] == copy % self.copies:
                whole[self.box(partition, tile.shape)] = tile
        return whole[(*map(slice, sizes), ...)]


def leaves(shape: Any) -> list[Any]:
    if not shape.is_tuple():
        return [shape]
    return [leaf for element in shape.tuple_shapes() for leaf in leaves(element)]


def execute(executable: Any, devices: list[Any], arguments: list[list[Any]]) -> list[list[Any]]:
    """Takes and gives each array by device."""
    import jax
    import numpy as np

    mesh = jax.sharding.Mesh(np.array(devices), "all")
    everywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    placed = [
        jax.make_array_from_single_device_arrays(
            parts[0].shape, everywhere, list(map(jax.device_put, parts, devices))
        )
        for parts in arguments
    ]
    results = executable.execute_sharded(placed).disassemble_into_single_device_arrays()
    return [list(map(np.asarray, parts)) for parts in results]


def run(request: Json) -> Json:
    """Arrays are whole, and one with a dimension more has a row for each replica. The answer has
    each version of the results, of which there are several if copies disagree. Types that numpy
    lacks go in and out as void items."""
    import numpy as np
    from jax._src.lib import xla_client

    module, partitions = Path(request["module"]), request["partitions"]
    signature = xla_client.XlaComputation(module.read_bytes()).program_shape()
    devices = devices_for(request)
    executable = compile_module(request, devices)

    def tiled(shapes: list[Any], shardings: list[Any] | None) -> list[tuple[Any, Tiling]]:
        each = shardings if partitions > 1 and shardings else [None] * len(shapes)
        return [
            (shape, Tiling(sharding, len(shape.dimensions()), partitions))
            for shape, sharding in zip(shapes, each, strict=True)
        ]

    parameters = [leaf for shape in signature.parameter_shapes() for leaf in leaves(shape)]
    arguments = []
    for path, (shape, tiling) in zip(
        request["arguments"], tiled(parameters, executable.get_parameter_shardings()), strict=True
    ):
        rows = np.load(path).view(shape.numpy_dtype())
        rows = np.broadcast_to(rows, (request["replicas"], *shape.dimensions()))
        arguments.append([tiling.cut(row, p) for row in rows for p in range(partitions)])
    outputs = tiled(leaves(signature.result_shape()), executable.get_output_shardings())
    results = execute(executable, devices, arguments)

    versions: dict[bytes, list[str]] = {}
    for copy in range(max((tiling.copies for _, tiling in outputs), default=1)):
        arrays = []
        for tiles, (shape, tiling) in zip(results, outputs, strict=True):
            by_replica = [tiles[d : d + partitions] for d in range(0, len(tiles), partitions)]
            rows = np.stack([tiling.join(each, shape.dimensions(), copy) for each in by_replica])
            array = rows if request["stacks_results"] else rows[0, ...]
            is_foreign = array.dtype.type.__module__ == "ml_dtypes"
            arrays.append(array.view(f"V{array.itemsize}") if is_foreign else array)
        key = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
        if key not in versions:
            versions[key] = [
                str(module.with_name(f"out_{copy}_{i}.npy")) for i in range(len(arrays))
            ]
            for path, array in zip(versions[key], arrays, strict=True):
                np.save(path, array)
    return {"results": list(versions.values())}


def convert(request: Json) -> Json:
    from jax.interpreters.mlir import ir, make_ir_context
    from jaxlib.mlir.dialects import stablehlo

    mlir, program = jaxlib_core().mlir, Path(request["stablehlo"]).read_bytes()
    with make_ir_context() as context:
        if program.startswith(b"ML\xefR") and b"StableHLO_v" in program[:32]:
            module = stablehlo.deserialize_portable_artifact(context, program)
            program = bytecode_of(module)
        else:
            module = ir.Module.parse(program)
        counts = {
            name: ir.IntegerAttr(module.operation.attributes[f"mhlo.num_{name}"]).value
            for name in ("replicas", "partitions")
            if f"mhlo.num_{name}" in module.operation.attributes
        }
    computation = mlir.mlir_module_to_xla_computation(
        program, use_tuple_args=False, return_tuple=False
    )
    Path(request["module"]).write_bytes(computation.as_serialized_hlo_module_proto())
    return counts


def greet(_: Json) -> Json:
    import jax
    import jaxlib

    jax.config.update("jax_enable_x64", True)
    return {"version": jaxlib.__version__}


def answer(handler: Callable[[Json], Json], request: Json) -> Json:
    try:
        return handler(request)
    except (AttributeError, ImportError, TypeError) as error:
        return {"error": f"{type(error).__name__}: {error}", "missing": True}
    except Exception as error:
        return {"error": str(error) or type(error).__name__}


def main() -> None:
    # Python was told to ignore PYTHONPATH, whose relative entries lead into the current folder.
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:1] = [entry for entry in entries if Path(entry).is_absolute()]
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    print(MARK + json.dumps(answer(greet, {})), file=answers, flush=True)
    handlers = {"convert": convert, "record": record, "run": run}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        print(MARK + json.dumps(answer(handlers[request["do"]], request)), file=answers, flush=True)


if __name__ == "__main__":
    main()
