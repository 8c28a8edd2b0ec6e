"""What the benchmarks share. An oracle is a command that asks real XLA; see docs/performance.md."""

import argparse
import json
import os
import shlex
import subprocess
import time
from pathlib import Path
from typing import Any

Word = str | Path


def parser_with_oracle(usage: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(usage=usage)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--oracle", required=True, type=shlex.split)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    return parser


def arguments_with_oracle(usage: str) -> argparse.Namespace:
    parser = parser_with_oracle(usage)
    parser.add_argument("--runs", type=int, default=5)
    return parser.parse_args()


def output_of(*command: Word) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def answer_of(*command: Word) -> Any:
    return json.loads(output_of(*command))


def seconds_for(*command: Word, exit_code: int = 0) -> float:
    """The wall time of a whole process."""
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if done.returncode != exit_code:
        raise SystemExit(f"{command} exited {done.returncode}")
    return time.perf_counter() - start


def seconds_and_megabytes(*command: Word) -> tuple[float, float]:
    """The wall time and the peak resident set of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
