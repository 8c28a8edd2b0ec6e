"""Times `verify` and `diff`, as whole processes, against the time XLA takes to parse each module.

  read_and_diff.py FILE... --oracle COMMAND [--bin FOLDER] [--runs N]

`COMMAND time FILE` must print JSON whose "parse" is XLA's time in seconds. Ours are the least
wall time of the runs. The diff is against a renamed, reordered copy with 20 edits.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

from timing import answer_of, arguments_with_oracle, output_of, seconds_for


def main() -> None:
    args = arguments_with_oracle(__doc__)
    cli = args.bin / "hloscope-cli"
    runs = range(args.runs)
    print(
        f"{'module':26} {'XLA ms':>7} {'verify ms':>10} {'XLA/verify':>11} "
        f"{'diff ms':>8} {'diff/XLA':>9}"
    )
    for path in args.files:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch) / "copy.hlo"
            copy.write_bytes(output_of(args.bin / "edited_copy", path, "20"))
            xla = answer_of(*args.oracle, "time", path)["parse"]
            verify = min(seconds_for(cli, "verify", path) for _ in runs)
            diff = min(seconds_for(cli, "diff", path, copy, exit_code=1) for _ in runs)
        print(
            f"{path.name:26} {xla * 1000:7.0f} {verify * 1000:10.0f} {xla / verify:11.1f}"
            f" {diff * 1000:8.0f} {diff / xla:9.2f}"
        )


if __name__ == "__main__":
    main()
