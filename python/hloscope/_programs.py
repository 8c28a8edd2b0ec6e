"""Finds and starts the programs, which are installed apart from this package."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


class HloscopeError(RuntimeError):
    """A program of hloscope's is missing, or could not do what was asked."""


def find(name: str) -> str:
    """Looks in HLOSCOPE_BIN, or else on the PATH and in the build of this checkout."""
    built = Path(__file__).resolve().parents[2] / "build/release/bin"
    if chosen := os.environ.get("HLOSCOPE_BIN"):
        found = shutil.which(name, path=chosen)
    else:
        found = shutil.which(name) or shutil.which(name, path=str(built))
    if found is None:
        raise HloscopeError(
            f"The program {name} is not {f'in {chosen}' if chosen else 'on the PATH'}. This "
            "package only starts it. In a checkout of hloscope, run\n"
            "  ./dev package && sudo apt install ./build/release/hloscope_*.deb\n"
            "or run ./dev build, and set HLOSCOPE_BIN to the checkout's build/release/bin."
        )
    return found


def find_window() -> str:
    window = find("hloscope")
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise HloscopeError(
            'There is no display for the window. inline="map" and inline="graph" need none.'
        )
    return window


def environment() -> dict[str, str]:
    """The programs get XLA from this Python, unless the user has named another."""
    return {"HLOSCOPE_PYTHON": sys.executable, **os.environ}


def run(command: Sequence[str]) -> None:
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment()
    )
    if done.returncode != 0:
        raise HloscopeError(done.stderr.strip() or f"{command[0]} exited with {done.returncode}")


# Runs a command, and then removes a folder.
_OWNER = """import shutil, subprocess, sys
try: subprocess.call(sys.argv[2:])
finally: shutil.rmtree(sys.argv[1], ignore_errors=True)"""


def start(command: Sequence[str], folder: Path) -> "subprocess.Popen[bytes]":
    """The window outlives this Python, and `folder` is removed when it closes."""
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _OWNER, str(folder), *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=environment(),
        start_new_session=True,
    )
