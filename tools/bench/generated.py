"""Times the annotators on single huge functions, where anything worse than linear shows.

LLVM's other passes would take many minutes on these, so -opt-bisect-limit skips all that follow
the annotator's, and the link stops before the code generator.
"""
import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import toolchain
from annotators import get_sample_flags
from process import HOME, BenchError, measure_usage, recreate_directory
from table import Figures, Rows

PEER_LIMITS = ["prlimit", "--cpu=60", f"--as={6 << 30}"]
ANNOTATOR_PASS = re.compile(rb"running pass \((\d+)\) (?:sample-profile|thinprof)", re.I)


class Function(NamedTuple):
    declarations: str
    lines: list[tuple[str, list[str]]]  # code, and the profile's record for each discriminator


def generate_control_flow(blocks: int) -> Function:
    """Diamonds, loops and irreducible regions, around a switch with a tenth of the blocks."""
    rng = random.Random(1)

    def add_noise(*counts: int) -> list[str]:
        return [str(round(count * rng.uniform(0.8, 1.2))) for count in counts]

    def generate_regions(label: str) -> Iterator[tuple[str, list[str]]]:
        for n in range(blocks // 20):  # nine blocks each
            taken, a, b, out = rng.randrange(1000), *(f"{label}{n}{end}" for end in "abo")
            yield "if (*in) left(); else right();", add_noise(1000, taken, 1000 - taken)
            yield "do left(); while (*in);", add_noise(1000, 5000, 5000)
            yield f"if (*in) goto {b};", add_noise(1000)
            yield f"{a}: left(); if (*in) goto {out};", add_noise(1500)
            yield f"{b}: right(); if (*in) goto {a}; left(); {out}: right();", add_noise(1500)

    cases = [
        (f"case {n}: pick({n}); break;", add_noise(1000 // (n + 1) // 10))
        for n in range(blocks // 10)
    ]
    return Function(
        "void left(void), right(void), pick(int);",
        [
            ("do {", []),
            *generate_regions("x"),
            ("switch (*in) {", add_noise(1000)),
            *cases,
            ("}", []),
            *generate_regions("y"),
            ("} while (*in);", add_noise(1000)),
        ],
    )


def generate_calls(callees: Sequence[str], profiled: Sequence[str]) -> Function:
    return Function(
        "".join(f"void {name}(void); " for name in sorted(set(callees))),
        [
            (f"if (*in) {new}();", ["1000", f"{1 + n % 999} {old}:{1 + n % 999}"])
            for n, (new, old) in enumerate(zip(callees, profiled))
        ],
    )


def generate_renamed_calls(count: int) -> Function:
    return generate_calls([f"new{n}" for n in range(count)], [f"old{n}" for n in range(count)])


def generate_reordered_calls(count: int) -> Function:
    names = [f"callee{n}" for n in range(count)]
    return generate_calls(names, random.Random(1).sample(names, count))


def generate_repeated_calls(count: int) -> Function:
    """A few callees, each at many sites, and another one at every site."""
    rng = random.Random(1)
    old = [rng.randrange(4) for _ in range(count)]
    return generate_calls(
        [f"callee{(n + rng.randrange(1, 4)) % 4}" for n in old], [f"callee{n}" for n in old]
    )


def write_inputs(function: Function, directory: Path) -> None:
    code = "".join(f"{line}\n" for line, _ in function.lines)
    (directory / "huge.c").write_text(
        f"{function.declarations}\nvoid huge(volatile int *in) {{\n{code}}}\n"
    )
    records = [
        f" {offset}.{discriminator}: {record}\n"
        for offset, (_, records) in enumerate(function.lines, 1)
        for discriminator, record in enumerate(records)
    ]
    (directory / "huge.txt").write_text(
        f"huge:{1000 * len(records)}:10\n 0: 10\n" + "".join(records)
    )


def get_build_commands(annotator: str, directory: Path, limits: Sequence[int]) -> list[list[str]]:
    flags = get_sample_flags(annotator, directory / "huge.txt")
    return [
        [
            "clang-22",
            *toolchain.COMPILE,
            *toolchain.KEYS["lines"],
            *flags.compile,
            "-fPIC",
            "-mllvm",
            f"-opt-bisect-limit={limits[0]}",
            "-ftime-trace=prelink.trace",
            "-c",
            "huge.c",
        ],
        [
            "clang-22",
            *toolchain.LINK,
            *flags.link,
            "-shared",
            "-Wl,--lto-emit-llvm",
            f"-Wl,-mllvm,-opt-bisect-limit={limits[1]}",
            "-Wl,--time-trace=postlink.trace",
            "huge.o",
            "-o",
            "huge.bc",
        ],
    ]


def find_pass_limits(annotator: str, small: Function, directory: Path) -> list[int]:
    """In each phase, the number of the annotator's pass, or of the one that it stands in for."""
    write_inputs(small, directory)
    limits = []
    for command in get_build_commands(annotator, directory, [1 << 30] * 2):
        log = subprocess.run(command, cwd=directory, capture_output=True, check=False).stderr
        if not (found := ANNOTATOR_PASS.search(log)):
            raise BenchError(f"{annotator} did not run:\n{log.decode(errors='replace')[-2000:]}")
        limits.append(int(found[1]))
    return limits


def time_phases(annotator: str, generate: Callable[[int], Function], size: int) -> Figures:
    """A peer that exceeds PEER_LIMITS has no figures for that phase."""
    directory = recreate_directory(HOME / "generated")
    limits = find_pass_limits(annotator, generate(100), directory)
    write_inputs(generate(size), directory)
    is_thinprof, figures = annotator.startswith("thinprof"), {}
    for phase, command in zip(
        ("prelink", "postlink"), get_build_commands(annotator, directory, limits)
    ):
        try:
            usage = measure_usage(command if is_thinprof else [*PEER_LIMITS, *command], directory)
        except BenchError:
            if is_thinprof:
                raise
            break
        figures[f"{phase}_ms"] = toolchain.read_annotation_ms(
            annotator, [directory / f"{phase}.trace"]
        )
        figures[f"{phase}_tool_cpu_s"] = usage.cpu_s
        figures[f"{phase}_tool_mb"] = usage.peak_mb
    return figures


def measure_inference(annotators: Sequence[str], blocks: int) -> Rows:
    return {
        f"{size} blocks, {annotator}": time_phases(annotator, generate_control_flow, size)
        for annotator in annotators
        for size in (blocks // 10, blocks)
    }


def measure_matching(annotators: Sequence[str], count: int) -> Rows:
    shapes = {
        "renamed": generate_renamed_calls,
        "reordered": generate_reordered_calls,
        "repeated": generate_repeated_calls,
    }
    return {
        f"{count} {name} calls, {annotator}": time_phases(annotator, generate, count)
        for annotator in annotators
        for name, generate in shapes.items()
    }
