#!/usr/bin/env python3
"""Times library calls beside the plain ops, and eight devices beside one that does the same work.

Each figure is the least time of evaluation over fresh processes, taken in turn.
"""

import argparse
import tempfile
from pathlib import Path

from timing import answer_of

ADD = "add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }"
CONTRACT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
GEMM = (
    'custom_call_target="__cublas$lt$matmul", backend_config={"alpha_real":1,'
    '"dot_dimension_numbers":'
    '{"lhs_contracting_dimensions":[1],"rhs_contracting_dimensions":[0]}}'
)
WINDOW = "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f"


def binary(left: str, right: str, rest: str) -> str:
    return f"HloModule m ENTRY main {{ a = {left} parameter(0) b = {right} parameter(1) {rest} }}"


def library(shape: str, attributes: str) -> str:
    call = f"c = ({shape}, s8[33554432]) custom-call(a, b), {attributes}"
    return f"{call} ROOT r = {shape} get-tuple-element(c), index=0"


def layers(rows: int, depth: int, width: int, count: int, devices: int) -> str:
    """Pairs of products. Eight devices are 2 by 4: they share out the rows and the hidden width."""
    cut = devices > 1
    rows, width = (rows // 2, width // 4) if cut else (rows, width)
    x, up, down = f"f32[{rows},{depth}]", f"f32[{depth},{width}]", f"f32[{width},{depth}]"

    def sharding(tiles: str) -> str:
        return f", sharding={{devices={tiles} last_tile_dim_replicate}}" if cut else ""

    by_rows = sharding("[2,1,4]<=[8]")
    lines = [
        f"x0 = {x} parameter(0){by_rows}",
        f"up = {up} parameter(1){sharding('[1,4,2]<=[2,4]T(1,0)')}",
        f"down = {down} parameter(2){sharding('[4,1,2]<=[2,4]T(1,0)')}",
    ]
    groups = "channel_id=1, replica_groups=[2,4]<=[8], use_global_device_ids=true, to_apply=add"
    for i in range(count):
        lines += [
            f"h{i} = f32[{rows},{width}] dot(x{i}, up), {CONTRACT}",
            f"t{i} = f32[{rows},{width}] tanh(h{i})",
            f"p{i} = {x} dot(t{i}, down), {CONTRACT}",
            f"x{i + 1} = {x} " + (f"all-reduce(p{i}), {groups}" if cut else f"copy(p{i})"),
        ]
    lines.append(f"ROOT r = {x} copy(x{count}){by_rows}")
    body = "\n".join(lines)
    return f"HloModule m, num_partitions={devices} {ADD} ENTRY main_spmd {{\n{body}\n}}"


def pairs() -> dict[str, tuple[str, str]]:
    square, image, kernel = "f32[1024,1024]", "f32[8,56,56,64]", "f32[3,3,64,64]"
    return {
        "Product as a cuBLASLt call": (
            binary(square, square, f"ROOT r = {square} dot(a, b), {CONTRACT}"),
            binary(square, square, library(square, GEMM)),
        ),
        "Convolution as a cuDNN call": (
            binary(image, kernel, f"ROOT r = {image} convolution(a, b), {WINDOW}"),
            binary(
                image, kernel, library(image, f'{WINDOW}, custom_call_target="__cudnn$convForward"')
            ),
        ),
        "4 wide layers on 8 devices": (layers(512, 512, 2048, 4, 1), layers(512, 512, 2048, 4, 8)),
        "64 narrow layers on 8 devices": (layers(128, 64, 256, 64, 1), layers(128, 64, 256, 64, 8)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, default=Path("build/release/bin/hloscope-cli"))
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()

    print("| Program | Evaluation | Plain, on one device | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "plain.hlo"), Path(folder, "other.hlo")]
        for name, texts in pairs().items():
            for file, text in zip(files, texts, strict=True):
                file.write_text(text)
            rounds = [
                [
                    answer_of(arguments.cli, "run", file, "--device=0", "--json")["seconds"]
                    for file in files
                ]
                for _ in range(arguments.runs)
            ]
            plain, other = map(min, zip(*rounds, strict=True))
            print(f"| {name} | {other * 1e3:.1f} ms | {plain * 1e3:.1f} ms | {other / plain:.2f} |")


if __name__ == "__main__":
    main()
