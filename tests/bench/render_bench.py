"""Times `hloscope-cli render` against XLA's own DOT graph of the same entry through `dot -Tsvg`.

Times are wall-clock, of whole processes. XLA is not charged for parsing or for writing its DOT.
"""

import argparse
import pathlib
import shlex
import subprocess
import tempfile
import time


def seconds(command: list[str], timeout: float) -> float:
    """How long the command takes, or `timeout` if it is stopped then."""
    start = time.perf_counter()
    try:
        subprocess.run(command, check=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return timeout
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument(
        "--xla-dot", required=True, help="a command that prints XLA's DOT of a file"
    )
    parser.add_argument("--cli", default="build/release/bin/hloscope-cli")
    parser.add_argument("--timeout", type=float, default=60, help="seconds that dot is given")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        dot, svg = f"{folder}/xla.dot", f"{folder}/out.svg"
        for file in args.files:
            with pathlib.Path(dot).open("w", encoding="utf-8") as out:
                subprocess.run([*shlex.split(args.xla_dot), file], stdout=out, check=True)
            theirs = seconds(["dot", "-Tsvg", dot, "-o", svg], args.timeout)
            render = [args.cli, "render", str(file), "-o", svg]
            ours = sorted(seconds(render, args.timeout) for _ in range(5))[2]
            over = "over " if theirs >= args.timeout else ""
            print(
                f"{file.name}: render {ours:.3f} s, XLA and dot {over}{theirs:.1f} s, "
                f"{over}{theirs / ours:.0f} times"
            )


if __name__ == "__main__":
    main()
