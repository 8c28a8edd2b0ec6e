"""Checks that includes run one way: a room uses only the rooms before it, and core has no Qt."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORE = [
    "base", "ir", "io", "eval", "analysis", "passes", "diff", "check", "xla", "timeline", "picture",
]  # fmt: skip
ROOMS = [f"core/{name}/" for name in CORE] + ["app/cli", "ui/", "app/", "tests/"]
INCLUDE = re.compile(r'#include ([<"])(.+?)[>"]')


def rank(path: str) -> int | None:
    return next((index for index, room in enumerate(ROOMS) if path.startswith(room)), None)


def violations(path: Path) -> Iterator[str]:
    name = path.relative_to(ROOT).as_posix()
    own = rank(name)
    if own is None:
        yield f"{name}: is in no known room"
        return
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if not (include := INCLUDE.match(line)):
            continue
        bracket, target = include.groups()
        # The headers that protoc makes for core/io are named from that folder.
        theirs = rank(f"core/io/{target}" if target.startswith("proto/") else target)
        if bracket == "<" and target.startswith("Q") and own < ROOMS.index("ui/"):
            yield f"{name}:{number}: Qt belongs to the window alone"
        elif bracket == '"' and (theirs is None or theirs > own):
            yield f"{name}:{number}: may not include {target}"


def main() -> int:
    sources = [
        path
        for folder in ("core", "ui", "app")
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".h", ".cc")
    ]
    found = [violation for path in sources for violation in violations(path)]
    print(*found, f"includes: {len(sources)} files, {len(found)} out of order", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
