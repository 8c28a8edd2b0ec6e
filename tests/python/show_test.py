"""hloscope.show, with a stand-in for the window that keeps what it was given."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import hloscope
import jax
import jax.numpy as jnp
import numpy as np

BIN = Path(os.environ["HLOSCOPE_BIN"])
X = np.arange(4, dtype=np.float32)

WINDOW = f"""#!{sys.executable}
import json, pathlib, shutil, sys
here, given = pathlib.Path(__file__).parent, pathlib.Path(sys.argv[1]).parent
shutil.copytree(given, here / "kept")
arguments = [word.replace(str(given), str(here / "kept")) for word in sys.argv[1:]]
(here / "call.json").write_text(json.dumps([str(given), arguments]))
"""


def cli(*arguments: object) -> str:
    command = [str(word) for word in (BIN / "hloscope-cli", *arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def squash(x: Any) -> Any:
    with jax.named_scope("squash"):
        return jnp.tanh(x * 2) + 1


class ShowTest(unittest.TestCase):
    def folder(self) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def shown(self, *args: Any, **options: Any) -> list[str]:
        """The arguments that the window got."""
        folder = self.folder()
        (folder / "hloscope").write_text(WINDOW)
        (folder / "hloscope").chmod(0o755)
        with mock.patch.dict(os.environ, HLOSCOPE_BIN=str(folder), DISPLAY=":0"):
            hloscope.show(*args, wait=True, **options)
        given, arguments = json.loads((folder / "call.json").read_text())
        self.assertFalse(Path(given).exists())
        return arguments

    def result_of(self, arguments: list[str]) -> Any:
        folder = self.folder()
        cli("run", *arguments, "--output-dir", folder)
        return np.load(folder / "out_0.npy")

    def test_a_function_opens_with_its_source_lines_and_inputs(self) -> None:
        arguments = self.shown(squash, X)
        self.assertIn("show_test.py", cli("opt", arguments[0]))
        np.testing.assert_allclose(self.result_of(arguments), squash(X), rtol=1e-5)

    def test_lowered_and_compiled_open(self) -> None:
        lowered = jax.jit(squash).lower(X)
        self.assertNotIn("fusion(", cli("opt", *self.shown(lowered)))
        arguments = self.shown(lowered.compile(), X)
        self.assertIn("fusion(", cli("opt", arguments[0]))
        np.testing.assert_allclose(self.result_of(arguments), squash(X), rtol=1e-5)

    def test_static_and_unused_arguments_are_no_inputs(self) -> None:
        def scale(times: int, _unused: Any, tree: Any, offset: int, key: Any) -> Any:
            return times * tree["x"] * tree["h"] + offset + jax.random.key_data(key)[1]

        jitted = jax.jit(scale, static_argnames="times")
        args = (3, X + 9, {"x": X, "h": jnp.bfloat16(0.5)}, 5, jax.random.key(7))
        result = self.result_of(self.shown(jitted, *args, passes=True))
        np.testing.assert_allclose(result, jitted(*args))

    def test_shapes_alone_give_no_inputs(self) -> None:
        self.assertEqual(len(self.shown(squash, jax.ShapeDtypeStruct((4,), np.float32))), 1)

    def test_passes_are_recorded_though_the_program_is_cached(self) -> None:
        jax.config.update("jax_compilation_cache_dir", str(self.folder()))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        self.addCleanup(jax.config.update, "jax_compilation_cache_dir", None)
        for _ in range(2):
            self.assertIn("fusion", cli("timeline", self.shown(squash, X, passes=True)[0]))

    def test_the_real_window_takes_the_arguments(self) -> None:
        picture = self.folder() / "window.png"
        command = [BIN / "hloscope", *self.shown(squash, X), "--screenshot", picture]
        offscreen = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(self.folder())}
        subprocess.run(command, check=True, env=os.environ | offscreen)
        self.assertTrue(picture.exists())

    def test_a_notebook_gets_a_picture(self) -> None:
        self.assertIn(">tanh<", hloscope.show(squash, X, inline="graph")._repr_svg_())
        self.assertIn("squash", hloscope.show(squash, X, inline="map")._repr_svg_())

    def test_it_says_how_to_get_a_missing_program(self) -> None:
        with (
            mock.patch.dict(os.environ, HLOSCOPE_BIN=str(self.folder())),
            self.assertRaisesRegex(hloscope.HloscopeError, "dev package"),
        ):
            hloscope.show(squash, X)


if __name__ == "__main__":
    unittest.main()
