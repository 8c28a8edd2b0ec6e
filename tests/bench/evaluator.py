#!/usr/bin/env python3
"""Times `hloscope-cli run` beside real XLA, on the same programs and in the same run.

The oracle is a command that, given `time FILE --execute`, prints JSON with the seconds that XLA
takes to `compile` and to `run` the file. Our figures are medians of fresh processes, so each
evaluation is a first one: it pays for touching its memory.
"""

import argparse
import platform
import shlex
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from timing import answer_of


@dataclass(frozen=True)
class Timing:
    evaluation: float
    whole: float  # Our whole process; XLA's compilation and run.


def time_hloscope(cli: Path, module: Path, runs: int) -> Timing:
    evaluations: list[float] = []
    wholes: list[float] = []
    for _ in range(runs):
        start = time.perf_counter()
        evaluations.append(answer_of(cli, "run", module, "--json")["seconds"])
        wholes.append(time.perf_counter() - start)
    return Timing(statistics.median(evaluations), statistics.median(wholes))


def time_xla(oracle: str, module: Path) -> Timing:
    seconds = answer_of(*shlex.split(oracle), "time", module, "--execute")
    return Timing(seconds["run"], seconds["compile"] + seconds["run"])


def machine(cli: Path, module: Path) -> str:
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    processor = facts.get("model name", platform.machine())
    if "cpu family" in facts:
        processor += f" (family {facts['cpu family']}, model {facts['model']})"
    run = answer_of(cli, "run", module, "--json")
    return f"{processor}: {run['vector_unit']} kernels on {run['threads']} threads"


def cells(ours: float, theirs: float) -> str:
    return f"{ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {ours / theirs:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", type=Path)
    parser.add_argument("--oracle", required=True, help="the command that times XLA")
    parser.add_argument("--cli", type=Path, default=Path("build/release/bin/hloscope-cli"))
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()

    print(machine(arguments.cli, arguments.modules[0]), end="\n\n")
    print("| Program | Evaluation | XLA's run | Ratio | Process | XLA's compile and run | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for module in arguments.modules:
        xla = time_xla(arguments.oracle, module)
        ours = time_hloscope(arguments.cli, module, arguments.runs)
        evaluation, whole = cells(ours.evaluation, xla.evaluation), cells(ours.whole, xla.whole)
        print(f"| {module.stem} | {evaluation} | {whole} |", flush=True)


if __name__ == "__main__":
    main()
