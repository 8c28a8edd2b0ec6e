"""Times `hloscope FILE --screenshot`, as a whole process, against XLA's parser on the same file.

With --scale N it also opens a module made of N copies of each entry's instructions, to show how
time and memory grow. Ours are the least of the runs; memory is the peak resident set.
"""

import os
import re
import tempfile
from pathlib import Path

from timing import answer_of, output_of, parser_with_oracle, seconds_and_megabytes


def scaled(printed: str, copies: int) -> str:
    """Repeats every computation, and the entry's instructions but for its parameters."""
    start = re.search(r"^(%|ENTRY )", printed, re.MULTILINE)
    assert start is not None
    callees, entry = printed[start.start() :].split("ENTRY ")
    head, *lines = entry[: entry.rindex("}")].strip().splitlines()
    parameters = {line.split()[0] for line in lines if re.search(r" parameter\(\d+\)", line)}
    body = "\n".join(line for line in lines if line.split()[0] not in parameters)

    def renamed(text: str, copy: int) -> str:
        return re.sub(r"%[\w.-]+", lambda m: m[0] if m[0] in parameters else f"{m[0]}_{copy}", text)

    others = range(1, copies)
    more_callees = [renamed(callees, copy) for copy in others]
    more_lines = [renamed(body.replace("  ROOT ", "  "), copy) for copy in others]
    parts = [printed[: start.start()], callees, *more_callees, f"ENTRY {head}", *lines, *more_lines]
    return "\n".join(parts) + "\n}\n"


def main() -> None:
    parser = parser_with_oracle(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=name)

        def measure(module: Path) -> tuple[float, float]:
            command = [args.bin / "hloscope", module, "--screenshot", scratch / "window.png"]
            return min(seconds_and_megabytes(*command) for _ in range(args.runs))

        for path in args.files:
            xla = answer_of(*args.oracle, "time", path)["parse"]
            seconds, megabytes = measure(path)
            print(
                f"{path.name}: {seconds * 1000:.0f} ms, {seconds / xla:.2f} of XLA's, "
                f"{megabytes:.0f} MB"
            )
            if args.scale:
                printed = output_of(args.bin / "hloscope-cli", "opt", path).decode()
                (scratch / "large.hlo").write_text(scaled(printed, args.scale))
                slower, larger = measure(scratch / "large.hlo")
                print(
                    f"  ×{args.scale}: {slower / seconds:.1f}× the time, "
                    f"{larger / megabytes:.1f}× the memory"
                )


if __name__ == "__main__":
    main()
