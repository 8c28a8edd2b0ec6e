"""Times `timeline` on XLA's dump of each module, against the time XLA takes to parse its files.

  timeline_dump.py FILE... --oracle COMMAND [--bin FOLDER] [--runs N]

`COMMAND dump FILE -o DIR` must write a dump folder; a FILE that is a folder is taken as one. Each
question starts Python anew, so XLA parses five stages, evenly spread, and its time for all of them
is scaled by their bytes. Memory is the peak resident set, also with only the later half of them.
"""

import tempfile
from pathlib import Path

from timing import answer_of, arguments_with_oracle, output_of, seconds_and_megabytes

SAMPLE_SIZE = 5


def bytes_of(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def main() -> None:
    args = arguments_with_oracle(__doc__)
    for path in args.files:
        with tempfile.TemporaryDirectory() as scratch:
            dump, half = path if path.is_dir() else Path(scratch, "dump"), Path(scratch, "half")
            if not path.is_dir():
                output_of(*args.oracle, "dump", path, "-o", dump)
            stages = sorted(dump.resolve().glob("module_*.[0-9][0-9][0-9][0-9].*.txt"))
            sample = [
                stages[(len(stages) - 1) * i // (SAMPLE_SIZE - 1)] for i in range(SAMPLE_SIZE)
            ]
            parsing = sum(answer_of(*args.oracle, "time", file)["parse"] for file in sample)
            xla = parsing * bytes_of(stages) / bytes_of(sample)

            half.mkdir()
            for file in stages[len(stages) // 2 :]:
                (half / file.name).symlink_to(file)
            command = [args.bin / "hloscope-cli", "timeline"]
            seconds, megabytes = min(
                seconds_and_megabytes(*command, dump) for _ in range(args.runs)
            )
            print(
                f"{path.name}: {len(stages)} stages, {bytes_of(stages) / 2**20:.0f} MB; "
                f"XLA {xla:.1f} s, timeline {seconds:.2f} s, {seconds / xla:.2f} of XLA's; "
                f"{megabytes:.0f} MB, and {seconds_and_megabytes(*command, half)[1]:.0f} for half"
            )


if __name__ == "__main__":
    main()
