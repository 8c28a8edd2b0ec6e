"""Compiles each source file of a finished build on its own: compile_alone.py BUILD_DIR [PATH...]

A unity build hides a missing include, and a use of another file's private names. This only parses,
with the third-party headers precompiled, and remembers a clean result by content, as tidy.py does.
"""

import functools
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import CACHE, CLANG, ROOT, Unit, digest, precompile_all, read_units


@functools.cache
def with_includes(path: Path, build: Path) -> frozenset[Path]:
    """The file, and all of ours that it includes."""
    names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
    included = [base / name for name in names for base in (ROOT, build) if (base / name).exists()]
    return frozenset([path]).union(*(with_includes(each, build) for each in included))


def stamp(source: Path, unit: Unit, build: Path) -> Path:
    contents = sorted(digest(path) for path in with_includes(source, build))
    precompiled = unit.precompiled and digest(unit.precompiled)
    identity = repr((CLANG, unit.flags, precompiled, contents)).replace(str(ROOT), "")
    return CACHE / hashlib.sha256(identity.encode()).hexdigest()


def check(source: Path, unit: Unit, header: Path | None, build: Path) -> bool:
    flags = [*unit.flags, *(["-include-pch", str(header)] if header else [])]
    done = subprocess.run([CLANG, "-fsyntax-only", *flags, source], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stderr, flush=True)
    else:
        stamp(source, unit, build).touch()
    return done.returncode == 0


def main() -> int:
    build, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    sources = {
        path: unit
        for unit in read_units(build)
        for path in unit.inputs
        if path.suffix == ".cc"
        and path.exists()
        and path != unit.source
        and not path.is_relative_to(build)
        if any(path.is_relative_to(part) for part in wanted or [ROOT])
    }
    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [
        (path, unit) for path, unit in sources.items() if not stamp(path, unit, build).exists()
    ]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        headers = precompile_all([unit for _, unit in stale], Path(scratch), pool)
        results = pool.map(lambda s: check(s[0], s[1], headers.get(s[1].precompiled), build), stale)
        failed = list(results).count(False)
    print(f"each file alone: {len(sources)} files, {len(stale)} checked anew, {failed} with errors")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
