import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, overload

from hloscope import _programs

View = Literal["map", "graph"]


@dataclass(frozen=True)
class Picture:
    """A notebook shows this when it is the value of a cell, or is given to `display`."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


@overload
def show(program: Any, /, *args: Any, passes: bool = False, wait: bool = False) -> None: ...
@overload
def show(program: Any, /, *args: Any, inline: View) -> Picture: ...
def show(
    program: Any,
    /,
    *args: Any,
    passes: bool = False,
    wait: bool = False,
    inline: View | None = None,
) -> Picture | None:
    """Opens hloscope's window on a JAX program, which is not run.

    Args:
        program: A function, jitted or not, or what `lower` or `compile` returned.
        args: Its arguments, which become the inputs of runs and checks. With a
            `jax.ShapeDtypeStruct` among them, the inputs are seeded.
        passes: Compile it, and open every pass of XLA's pipeline as a timeline.
        wait: Return only when the window is closed. Otherwise it outlives this Python.
        inline: Return a picture of the module's map or graph, and open no window.

    Raises:
        HloscopeError: The program is not installed, there is no display, or drawing failed.
    """
    if inline is not None:
        if inline not in ("map", "graph") or passes:
            raise ValueError('inline is "map" or "graph", and does not go with passes=True')
        return _draw(program, args, inline)

    from hloscope import _jax

    window = _programs.find_window()
    stage = _jax.stage_of(program, args)
    folder = Path(tempfile.mkdtemp(prefix="hloscope-"))
    try:
        path = (_jax.write_dump if passes else _jax.write_module)(stage, folder)
        inputs = [f"--input={file}" for file in _jax.write_inputs(program, stage, args, folder)]
        process = _programs.start([window, str(path), *inputs], folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    if wait:
        process.wait()
    return None


def _draw(program: Any, args: tuple[Any, ...], view: View) -> Picture:
    from hloscope import _jax

    cli = _programs.find("hloscope-cli")
    with tempfile.TemporaryDirectory(prefix="hloscope-") as folder:
        module = _jax.write_module(_jax.stage_of(program, args), Path(folder))
        picture = Path(folder) / "picture.svg"
        flags = ["--map"] if view == "map" else []
        _programs.run([cli, "render", str(module), *flags, "-o", str(picture)])
        return Picture(picture.read_text(encoding="utf-8"))
