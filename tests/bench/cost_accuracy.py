"""Compares the flops and bytes of `stats` with XLA's own cost analysis. It needs jaxlib.

  cost_accuracy.py FILE... [--bin FOLDER]

Modules with a loop are left out, since XLA counts one trip. XLA's flops are taken together with
its transcendentals. Prints each module that is off by over 10%, and exits 1 if over 5% are.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import jax
from jaxlib import _hlo, _jax
from timing import answer_of


def is_near(ours: float, theirs: float) -> bool:
    return abs(ours - theirs) <= 0.1 * theirs


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    args = parser.parse_args()
    client = jax.devices("cpu")[0].client
    compared = near = 0
    for path in args.files:
        ours = answer_of(args.bin / "hloscope-cli", "stats", path, "--json")
        if ours["loops"]:
            continue
        xla = _jax.hlo_module_cost_analysis(client, _hlo.hlo_module_from_text(path.read_text()))
        flops, traffic = (
            xla.get("flops", 0) + xla.get("transcendentals", 0),
            xla.get("bytes accessed", 0),
        )
        compared += 1
        if is_near(ours["flops"], flops) and is_near(ours["bytes"], traffic):
            near += 1
        else:
            print(
                f"{path.name:48} flops {ours['flops']:12,.0f} / {flops:<12,.0f}"
                f" bytes {ours['bytes']:12,.0f} / {traffic:,.0f}"
            )
    print(f"{near} of {compared} modules ({near / compared:.1%}) are within 10% of XLA in both")
    return 0 if near >= 0.95 * compared else 1


if __name__ == "__main__":
    sys.exit(main())
