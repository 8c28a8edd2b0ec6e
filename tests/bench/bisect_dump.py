"""Times `bisect` on XLA's dump of each module, against the time XLA takes to write that dump.

  bisect_dump.py FILE... --oracle COMMAND [--bin FOLDER]

`COMMAND dump FILE -o DIR` must write a dump folder, and `COMMAND print FILE` the module. XLA's time
is the wall time of the first less that of the second, which leaves out starting Python.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from timing import parser_with_oracle, seconds_for


def main() -> None:
    args = parser_with_oracle(__doc__).parse_args()
    print(f"{'module':20} {'XLA s':>6} {'bisect s':>9} {'CPU s':>6} {'ratio':>6} {'MB':>5}  places")
    for path in args.files:
        with tempfile.TemporaryDirectory() as scratch:
            dump = Path(scratch) / "dump"
            xla = seconds_for(*args.oracle, "dump", path, "-o", dump) - seconds_for(
                *args.oracle, "print", path
            )
            start = time.perf_counter()
            with subprocess.Popen(
                [args.bin / "hloscope-cli", "bisect", dump, "--json"],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as child:
                assert child.stdout is not None
                places = json.load(child.stdout).get("places", {})
                usage = os.wait4(child.pid, 0)[2]
            seconds = time.perf_counter() - start
        print(
            f"{path.stem[:20]:20} {xla:6.1f} {seconds:9.1f}"
            f" {usage.ru_utime + usage.ru_stime:6.1f} {seconds / xla:6.1f}"
            f" {usage.ru_maxrss / 1024:5.0f}  {places.get('checked')} of {places.get('total')}"
        )


if __name__ == "__main__":
    main()
