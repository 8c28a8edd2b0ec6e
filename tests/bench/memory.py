"""Times `memory`, as a whole process, against the time XLA takes to parse each module.

  memory.py FILE... --oracle COMMAND [--bin FOLDER] [--runs N]

`COMMAND time FILE` must print JSON whose "parse" is XLA's time in seconds. Ours is the least wall
time of the runs, and takes in the buffer assignment if one lies beside the file. Exits 1 if it
is longer.
"""

from __future__ import annotations

import sys

from timing import answer_of, arguments_with_oracle, seconds_for


def main() -> int:
    args = arguments_with_oracle(__doc__)
    print(f"{'XLA ms':>7} {'memory ms':>10} {'memory/XLA':>11}  module")
    worst = 0.0
    for path in args.files:
        xla = answer_of(*args.oracle, "time", path)["parse"]
        ours = min(seconds_for(args.bin / "hloscope-cli", "memory", path) for _ in range(args.runs))
        print(f"{xla * 1000:7.0f} {ours * 1000:10.0f} {ours / xla:11.2f}  {path.name}")
        worst = max(worst, ours / xla)
    return 1 if worst > 1 else 0


if __name__ == "__main__":
    sys.exit(main())
