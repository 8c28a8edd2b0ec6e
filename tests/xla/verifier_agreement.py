#!/usr/bin/env python3
"""Holds `hloscope-cli verify` to XLA's verifier, on mutated modules. Run it in a Python with JAX.

It mutates those of verifier_seeds.txt, or the files given. Exits 1 if the two disagree on any.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from jax._src.lib import _jax, xla_client
from jax.extend import xla
from jaxlib import _hlo

MOST_DEVICES = 8
# XLA takes a module only in place of one with the same signature, so all get this one.
ENTRY = """ENTRY outermost {
  ROOT result = f32[] custom-call(), custom_call_target="k", called_computations={%s}
}"""

# What XLA's verifier lets through at this point, and we refuse; docs/formats.md says why.
STRICTER = re.compile(
    r"""^(bitcast \S+ changes the size
    |broadcast \S+ names dimension \d+ twice
    |collective-broadcast .* its replica groups
    |dynamic-reshape \S+ needs s32.. as each size
    |fusion \S+ passes \d+ arguments
    |(gather|scatter) .*batching
    |batch-norm-\S+ \S+ needs \S+ as a value per feature, but \S+ is \w+.\S+,
    |ragged-all-to-all \S+ has operands of different element types
    |map \S+ has operands of different dimensions
    |mulhi \S+ needs integer
    |ragged-dot \S+ needs an integer array
    |(after-all|recv|send) \S+ needs a token
    |(all-to-all|ragged-all-to-all|convolution|rng-bit-generator) \S+ needs an array)""".replace(
        "\n    ", ""
    )
)

TYPES = ["pred", "s8", "s32", "s64", "u8", "u32", "u64", "bf16", "f16", "f32", "f64", "c64", "c128"]
TYPE = rf"\b(?:{'|'.join(TYPES)})(?=\[)"
ARRAY = TYPE + r"\[[^]]*\](?:\{[\d,]*\})?"
NUMBER = r"(?<![a-wyzA-Z\d.])(?<![a-z]_)\d+(?![\d.])"
LIST = r"(?<=[{\[])(?:(?:<=)?\d+,?)*(?=[}\]])"
ALIKE = [
    words.split()
    for words in (
        "abs acos acosh asin asinh atanh cbrt ceil copy cosine cosh count-leading-zeros erf "
        "exponential exponential-minus-one floor imag is-finite log log-plus-one logistic negate "
        "not popcnt real round-nearest-afz round-nearest-even rsqrt sign sine sinh sqrt tan tanh",
        "add and atan2 complex divide maximum minimum mulhi multiply or power remainder shift-left "
        "shift-right-arithmetic shift-right-logical subtract xor",
        "convert bitcast-convert bitcast reshape opt-barrier",
        "copy-done all-reduce-done all-gather-done collective-permute-done",
        "all-gather all-to-all",
        "select clamp",
        "FLOAT TOTALORDER SIGNED UNSIGNED",
        "FFT IFFT RFFT IRFFT",
        "rng_normal rng_uniform",
        "Pin Unpin CreateBuffer k",
        "true false",
        "host main",
    )
]


def read_seeds() -> list[str]:
    lines = Path(__file__).with_name("verifier_seeds.txt").read_text().splitlines()
    lines = [line for line in lines if line and not line.startswith("//")]
    computations = {line.split()[0]: line for line in lines if line.split()[1] == "{"}
    modules = []
    for line in lines:
        if line in computations.values():
            continue
        header, _, body = line.rpartition("|")
        named = [text for name, text in computations.items() if re.search(rf"\b{name}\b", body)]
        text = "\n".join([*named, f"ENTRY body {{ {body} }}"]).replace("  ", "\n  ")
        modules.append(f"HloModule m{', ' * bool(header)}{header}\n{text}")
    return modules


def without_extras(text: str) -> str:
    """Leaves out what mutations would be wasted on, and what only repeats the instructions."""
    options = _hlo.HloPrintOptions.short_parsable()
    options.print_large_constants = True
    header, _, rest = _hlo.hlo_module_from_text(text).to_string(options).partition("\n")
    counts = re.findall(r", (?:replica_count|num_partitions)=\d+", header)
    return "".join(["HloModule m", *counts, "\n", rest])


def mutate(text: str, chance: random.Random) -> str:
    header, _, body = text.partition("\n")

    def change(pattern: str, make: Callable[[str], str]) -> str:
        """Changes one match, or each that is like it, or some of those."""
        matches = list(re.finditer(pattern, body))
        if not matches:
            return body
        chosen, share = chance.choice(matches), chance.choice([0, 0, 0.5, 1])
        new = make(chosen[0])

        def replace(match: re.Match[str]) -> str:
            is_taken = match[0] == chosen[0] and chance.random() < share
            return new if is_taken or match.start() == chosen.start() else match[0]

        return re.sub(pattern, replace, body)

    def other_list(old: str) -> str:
        items = old.split(",") if old else []
        place = chance.randint(0, len(items))
        new = chance.choice([[], [str(chance.randrange(4))], items[place : place + 1] * 2])
        items[place : place + chance.randrange(2)] = new
        return ",".join(items[:: chance.choice([1, 1, -1])])

    def other_shape(old: str) -> str:
        bare = old.partition("{")[0]
        scalar = bare.partition("[")[0] + "[]"
        bounded = re.sub(r"\[(?=\d)", "[<=", old)
        return chance.choice([f"({old})", f"({old}, {old})", "token[]", scalar, bare, bounded])

    def other_word(old: str) -> str:
        return chance.choice(next(words for words in ALIKE if old in words))

    names = re.findall(r"([\w.-]+) = ", body)
    words = rf"(?<![\w.-])(?:{'|'.join(itertools.chain(*ALIKE))})(?![\w.-])"
    mutations: list[tuple[str, Callable[[str], str]]] = [
        (TYPE, lambda _: chance.choice(TYPES)),
        (NUMBER, lambda old: str(chance.choice([0, 1, int(old) - 1, int(old) + 1, int(old) * 2]))),
        (LIST, other_list),
        (ARRAY, other_shape),
        (words, other_word),
        (r", \w+=(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^\s,]+)", lambda _: ""),
        (rf"(?<=\()(?:{ARRAY} @|[\w.-]+), ", lambda old: chance.choice(["", old * 2])),
        (r"(?<=[( ])[a-z][\w.]*(?=[,)])", lambda _: chance.choice(names)),
        (r"\b(\w+) = [^\n}]*\n", lambda old: old + "  again_" + old),
    ]
    for _ in range(chance.choice([1, 1, 2])):
        before = body
        while body == before:
            body = change(*chance.choices(mutations, [4, 4, 3, 3, 3, 1, 1, 1, 1])[0])
    return f"{header}\n{body}"


def completed(text: str) -> str:
    """With a schedule, since only then do both verifiers let float widths mix."""
    numbers = itertools.count()
    text = re.sub("@", lambda _: f"parameter({next(numbers)})", text)
    text = text.replace("ENTRY ", "").replace("\n", ", is_scheduled=true\n", 1)
    # XLA drops a computation that nothing calls.
    called = set(re.findall(r"(?<=[={])[\w.-]+|(?<=, )[\w.-]+(?=[\w., -]*})", text))
    uncalled = [name for name in re.findall(r"(?m)^([\w.-]+) \{", text) if name not in called]
    return f"{text}\n{ENTRY % ', '.join(uncalled)}\n"


def judge(modules: list[str], verdicts: Connection) -> None:
    """Has XLA take each module in place of another, which makes it verify the module."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    client, proto = xla_client.make_cpu_client(num_devices=MOST_DEVICES), b""

    def stop(_: bytes) -> bytes:
        raise InterruptedError("it verified")

    hooks = {
        xla.PipelineStage.PRE_SCHEDULER: lambda _: proto,
        xla.PipelineStage.POST_SCHEDULER: stop,
    }
    for stage, hook in hooks.items():
        xla.register_hlo_module_transformation(hook, name=str(stage), stage=stage, platforms="cpu")
    other = _hlo.hlo_module_from_text("ENTRY e { ROOT zero = f32[] constant(0) }")
    program = _jax.mlir.hlo_to_stablehlo(other.as_serialized_hlo_module_proto())
    for text in modules:
        counts = dict(re.findall(r"(replica_count|num_partitions)=(\d+)", text))
        grid = [int(counts.get(key, 1)) for key in ("replica_count", "num_partitions")]
        options = xla_client.CompileOptions()
        options.num_replicas, options.num_partitions = grid
        ids = np.arange(grid[0] * grid[1]).reshape(grid)
        options.device_assignment = xla_client.DeviceAssignment.create(ids)
        options.executable_build_options.use_spmd_partitioning = grid[1] > 1
        options.env_option_overrides = [("xla_enable_hlo_passes_only", "apply-xla-transforms")]
        try:
            proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
            devices = xla_client.DeviceList(tuple(client.devices()[: ids.size]))
            client.compile_and_load(program, devices, options)
        except Exception as error:
            verdicts.send("" if "it verified" in str(error) else str(error))


def objections_of_xla(modules: list[str]) -> Iterator[str | None]:
    """Empty for a valid module, and None where XLA aborts. A process serves until it does."""
    while modules:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=judge, args=(modules, sender))
        child.start()
        sender.close()
        for done, _ in enumerate(modules, 1):  # noqa: B007
            try:
                yield receiver.recv()
            except EOFError:
                yield None
                break
        child.join()
        modules = modules[done:]


def our_objections(cli: str, modules: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.hlo") for number in range(len(modules))]
        for path, text in zip(paths, modules, strict=True):
            path.write_text(text)
        run = subprocess.run([cli, "verify", "--json", *paths], capture_output=True, check=False)
    answers: list[Any] = json.loads(run.stdout)["modules"]
    return ["" if each["valid"] else each["problems"][0]["message"] for each in answers]


def as_xla_reads(text: str) -> str:
    """XLA drops or replaces some of what is written, such as the shape of a send, unchecked."""
    proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    read: str = _hlo.HloModule.from_serialized_hlo_module_proto(proto).to_string()
    return text.partition("\n")[0] + "\n" + read.partition("\n")[2]


def as_we_read(cli: str, text: str) -> str:
    """We take a few spellings that XLA does not, and print them as it wants them."""
    return subprocess.check_output([cli, "opt", "-"], input=text, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cli", help="the program hloscope-cli")
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000, help="of mutants")
    flags = parser.parse_args()
    originals = [without_extras(path.read_text()) for path in flags.files] or read_seeds()
    chance = random.Random(flags.seed)
    mutants = (mutate(chance.choice(originals), chance) for _ in range(flags.count))
    modules = [completed(text) for text in dict.fromkeys([*originals, *mutants])]

    tally: Counter[str] = Counter()
    objections = our_objections(flags.cli, modules), list(objections_of_xla(modules))
    for text, ours, theirs in zip(modules, *objections, strict=True):
        if theirs is None:
            tally["abort XLA"] += 1
        elif bool(ours) == bool(theirs):
            tally["are invalid to both" if ours else "are valid to both"] += 1
        elif ours and STRICTER.search(ours):
            tally["are refused by us on purpose"] += 1
        elif ours and not our_objections(flags.cli, [as_xla_reads(text)])[0]:
            tally["are mended by XLA's reader"] += 1
        elif theirs and list(objections_of_xla([as_we_read(flags.cli, text)])) == [""]:
            tally["are mended by our reader"] += 1
        else:
            tally["are disputed"] += 1
            print(f"{text}hloscope: {ours or 'valid'}\nXLA: {theirs or 'valid'}\n")
    print(f"Of {len(modules)} modules,", ", ".join(f"{n} {what}" for what, n in tally.items()))
    is_telling = min(tally["are valid to both"], tally["are invalid to both"]) > len(modules) / 20
    return 0 if is_telling and not tally["are disputed"] else 1


if __name__ == "__main__":
    sys.exit(main())
