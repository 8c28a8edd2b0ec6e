"""Times every pass on some modules, as a ratio to the time that XLA takes to parse each.

  passes.py FILE... --oracle COMMAND [--cli PROGRAM] [--runs N] [--passes A,B]

`COMMAND time FILE` must print JSON whose "parse" is XLA's time in seconds. A pass's time is the
least `seconds` that `opt --json` reports: the pass, with the clone before and the verifier after.
"""

from __future__ import annotations

import argparse
import shlex
import tempfile
from pathlib import Path

from timing import answer_of


def report(cli: Path, path: Path, passes: list[str], runs: int, parse_seconds: float) -> None:
    print(f"{path.name}: XLA parses it in {parse_seconds * 1000:.0f} ms")
    print(f"  {'pass':34} {'rewrites':>8} {'added':>8} {'ms':>7} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out.hlo"
        for name in passes:
            answers = [
                answer_of(cli, "opt", path, f"--passes={name}", "--json", "-o", output)
                for _ in range(runs)
            ]
            seconds = min(answer["seconds"] for answer in answers)
            rewrites = answers[0]["rewrites"]
            added = sum(rewrite["added"] for rewrite in rewrites)
            ratio = seconds / parse_seconds
            print(f"  {name:34} {len(rewrites):8} {added:8} {seconds * 1000:7.0f} {ratio:6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--oracle", required=True, type=shlex.split)
    parser.add_argument("--cli", type=Path, default=Path("build/release/bin/hloscope-cli"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--passes", help="default: all")
    args = parser.parse_args()
    registry = answer_of(args.cli, "opt", "--list-passes", "--json")["passes"]
    listed = [each["name"] for each in registry]
    passes = args.passes.split(",") if args.passes else listed
    for path in args.files:
        report(args.cli, path, passes, args.runs, answer_of(*args.oracle, "time", path)["parse"])


if __name__ == "__main__":
    main()
