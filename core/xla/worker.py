"""Real XLA, for hloscope, which runs this in the user's Python.

A request is a line of JSON on standard input, and so is each answer on standard output. The first
answer comes unasked, and gives the version of jaxlib. Modules and arrays travel as files.
"""

import contextlib
import functools
import io
import json
import os
import resource
import sys
from collections.abc import Callable, Iterator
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
    devices = cpu_client(count).devices() if backend == "cpu" else jax.devices(backend)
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
    options.executable_build_options.use_shardy_partitioner = b"xla.sdy." in proto
    client, program = devices[0].client, core.mlir.hlo_to_stablehlo(proto)
    if hasattr(client, "compile_and_load"):
        return client.compile_and_load(program, xla_client.DeviceList(tuple(devices)), options)
    return client.compile(program, options)


@contextlib.contextmanager
def without_code_generation(backend: str) -> Iterator[None]:
    """Ends a compilation after its last pass, where jaxlib has a hook for that."""
    try:
        from jax.extend import xla

        register, stage = xla.register_hlo_module_transformation, xla.PipelineStage.POST_SCHEDULER
    except (ImportError, AttributeError):
        yield
        return
    stopped = False

    def stop(_: bytes) -> bytes:
        nonlocal stopped
        stopped = True
        raise InterruptedError

    register(stop, name="hloscope", stage=stage, platforms=backend)
    try:
        yield
    except Exception:
        if not stopped:
            raise
    finally:
        xla.clear_hlo_module_transformation("hloscope", stage, backend)


def record(request: Json) -> Json:
    devices = devices_for(request)
    with without_code_generation(request["backend"]):
        compile_module(request, devices)
    return {}


def run(request: Json) -> Json:
    """Types that numpy lacks go in and out as void items."""
    import jax
    import numpy as np
    from jax._src.lib import xla_client

    computation = xla_client.XlaComputation(Path(request["module"]).read_bytes())

    def leaves(shape: Any) -> list[Any]:
        if not shape.is_tuple():
            return [shape]
        return [leaf for element in shape.tuple_shapes() for leaf in leaves(element)]

    shapes = [leaf for p in computation.program_shape().parameter_shapes() for leaf in leaves(p)]
    device = jax.devices(request["backend"])[0]
    arguments = [
        jax.device_put(np.load(path).view(shape.numpy_dtype()), device)
        for path, shape in zip(request["arguments"], shapes, strict=True)
    ]
    results = []
    for index, result in enumerate(compile_module(request, [device]).execute(arguments)):
        array = np.asarray(result)
        if array.dtype.type.__module__ == "ml_dtypes":
            array = array.view(f"V{array.itemsize}")
        results.append(str(Path(request["module"]).with_name(f"out_{index}.npy")))
        np.save(results[-1], array)
    return {"results": results}


def convert(request: Json) -> Json:
    from jax.interpreters.mlir import ir, make_ir_context
    from jaxlib.mlir.dialects import stablehlo

    mlir, program = jaxlib_core().mlir, Path(request["stablehlo"]).read_bytes()
    with make_ir_context() as context:
        if program.startswith(b"ML\xefR") and b"StableHLO_v" in program[:32]:
            module = stablehlo.deserialize_portable_artifact(context, program)
            bytecode = io.BytesIO()
            module.operation.write_bytecode(bytecode)
            program = bytecode.getvalue()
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
