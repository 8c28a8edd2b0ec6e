"""Runs clang-tidy on the sources of a finished build: tidy.py BUILD_DIR [PATH...]

A clean result is remembered by content (the file, our headers that it includes, its flags and the
checks), so only what changed is checked again. Third-party headers are precompiled for clang too.
"""

import functools
import hashlib
import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hloscope-tidy"
TIDY, CLANG = "clang-tidy-19", "clang++-19"


@dataclass(frozen=True)
class Unit:
    source: Path  # In a unity build, a generated file that includes a folder's sources.
    inputs: tuple[Path, ...]
    flags: tuple[str, ...]
    precompiled: Path | None
    key: str


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def dependencies(build: Path) -> dict[str, list[Path]]:
    """For each object file, the files of ours that went into it, generated ones included."""
    found: dict[str, list[Path]] = {}
    current: list[Path] = []
    for line in output_of("ninja", "-C", build, "-t", "deps").splitlines():
        if line and not line.startswith(" "):
            current = found.setdefault(line.partition(": #deps")[0], [])
        elif line and not line.lstrip().startswith("/usr/") and "cmake_pch" not in line:
            current.append(Path(os.path.normpath(build / line.strip())))
    return found


def read_units(build: Path) -> list[Unit]:
    inputs = dependencies(build)
    checks = output_of(TIDY, "--version").splitlines()[0] + digest(ROOT / ".clang-tidy")
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        target = words[words.index("-o") + 1]
        ours = inputs.get(target) or [source]
        if all(
            path.is_relative_to(build) for path in ours if path.suffix in (".cc", ".cxx", ".cpp")
        ):
            continue  # Generated code.
        # Optimisation and warnings are the compiler's business. Headers may depend on -mavx2.
        flags = ["-w", "-fPIC"]
        for previous, word in itertools.pairwise(words):
            if word.startswith(("-I", "-D", "-m", "-std=", "-isystem")) or previous == "-isystem":
                flags.append(word)
        precompiled = Path(words[words.index("-include") + 1]) if "-include" in words else None
        contents = sorted(
            digest(path) for path in ours if "Unity" not in path.parts and path.exists()
        )
        identity = repr((checks, flags, contents)).replace(str(ROOT), "")
        key = hashlib.sha256(identity.encode()).hexdigest()
        units.append(
            Unit(source, tuple(ours), tuple(flags), precompiled, key if target in inputs else "")
        )
    return units


def precompile(unit: Unit, scratch: Path) -> Path:
    assert unit.precompiled
    target = scratch / f"{unit.precompiled.parent.name}.pch"
    flags = [flag for flag in unit.flags if not flag.startswith("-DHLOSCOPE")]
    output_of(
        CLANG, *flags, "-fpch-instantiate-templates", "-xc++-header", unit.precompiled, "-o", target
    )
    return target


def precompile_all(
    units: list[Unit], scratch: Path, pool: ThreadPoolExecutor
) -> dict[Path | None, Path]:
    users = {unit.precompiled: unit for unit in units if unit.precompiled}
    made = pool.map(lambda unit: precompile(unit, scratch), users.values())
    return dict(zip(users, made, strict=True))


def check(unit: Unit, header: Path | None) -> bool:
    flags = [*unit.flags, *(["-include-pch", str(header)] if header else [])]
    command = [TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unit.source), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
    elif unit.key:
        (CACHE / unit.key).touch()
    return done.returncode == 0


def main() -> int:
    build, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    units = [
        unit
        for unit in read_units(build)
        if any(path.is_relative_to(part) for path in unit.inputs for part in wanted or [ROOT])
    ]
    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [unit for unit in units if not (unit.key and (CACHE / unit.key).exists())]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        headers = precompile_all(stale, Path(scratch), pool)
        failed = list(pool.map(lambda u: check(u, headers.get(u.precompiled)), stale)).count(False)
    print(f"clang-tidy: {len(units)} units, {len(stale)} checked anew, {failed} with findings")
    return 1 if failed or not units else 0


if __name__ == "__main__":
    sys.exit(main())
