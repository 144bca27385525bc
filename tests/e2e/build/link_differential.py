"""Links with options from lld's own table: in process, through a cold `thinprof cc`, and through a
warm one. The files, the diagnostics and the exit status must be equal.

usage: link_differential.py SEED CASE_COUNT, in the directory that link_options.test.sh prepares.
"""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

OPTIONS_PER_CASE = 4
KEPT_FAILURE_PROBABILITY = 0.1  # most random command lines are invalid, and reach no backend
CLANG = ["clang", "-O2", "-flto=thin", "-fuse-ld=lld", "-Wl,--thinlto-jobs=1"]

# Values for the options whose help text does not list them, by a pattern of the option's name.
VALUES = {
    r"mllvm": ["-align-all-functions=6", "-inline-threshold=0", "-function-sections=0", "-stats"],
    r"plugin-opt=-": ["align-all-functions=5", "split-machine-functions", "emulated-tls"],
    r"lto-O|lto-CGO|plugin-opt=O|O": ["0", "1", "2", "3"],
    r"z": ["now", "norelro", "separate-code", "keep-text-section-prefix", "defs", "nosuchword"],
    r"e|entry|init|fini|u|undefined.*|wrap|y|trace-symbol|why-live|keep-unique": ["left", "idle"],
    r"export-dynamic-symbol": ["update_sum"],
    r"Map|why-extract|print-.*|.*obj-path|.*remarks-filename|.*cache-dir": ["out/side"],
    r"version-script|dynamic-list": ["symbols.map"],
    r"lto-newpm-passes": ["thinlto<O1>"],
    r"lto-aa-pipeline": ["basic-aa"],
    r"defsym": ["alias=left"],
    r"hash-style": ["sysv", "both"],
    r"l|library": ["m"],
    r"m": ["elf_x86_64"],
    r"orphan-handling": ["warn"],
    r"sort-section": ["name"],
    r"shuffle-sections": ["*=7"],
    r"save-temps": ["resolution"],
    r"unresolved-symbols": ["ignore-all"],
    r"T.*|image-base": ["0x400000"],
}

# Their results hold times or random numbers, name thinprof's own flags or files, or go elsewhere.
EXCLUDED = re.compile(
    r"(plugin-opt=)?(time-trace|stats-file|sample-profile|dwo_dir|.*debug-pass-manager)"
    r"|reproduce|dependency-file|lto-sample-profile|output|o|out-implib"
)

# Every second case omits the options that mostly keep a link in process, and has one for codegen.
MOSTLY_IN_PROCESS = re.compile(r"lto|plugin-opt|remarks|save-temps|help|version$")
CODEGEN = re.compile(r"mllvm|lto-(CG)?O|plugin-opt=[O-]|-(no-)?pie|shared$|fatal-warnings")

INPUT_LAYOUTS = [
    ["main.o", "left.o", "right.o", "idle.o", "large_frame.o"],
    ["main.o", "large_frame.o", "idle.o", "sides.a"],
    ["main.o", "idle.o", "thin.a"],
]


class Option(NamedTuple):
    spelling: str  # with its dashes, and without a final "="
    separator: str  # "=", " " or "", which joins the value to the spelling
    values: list[str]  # empty for a flag


class Outcome(NamedTuple):
    exit_status: int
    stdout: bytes
    stderr: bytes
    files: dict[str, bytes]


def get_values(name: str, placeholder: str) -> list[str]:
    if placeholder.startswith("["):
        return [value for value in re.findall(r"[\w+]+", placeholder) if value != "uuid"]
    return next((values for key, values in VALUES.items() if re.fullmatch(key, name)), ["1"])


def read_lld_options() -> list[Option]:
    help_text = subprocess.check_output(["ld.lld", "--help"], text=True)
    options = []
    for line in re.findall(r"^  (-\S+(?: <\S+)?)", help_text, re.MULTILINE):
        match = re.fullmatch(r"(.*?)(?:([= ]?)([<\[].*)|(=)(file|glob))?", line)
        assert match
        name, placeholder = match[1].lstrip("-"), match[3] or match[5]
        values = get_values(name, placeholder) if placeholder else []
        if not EXCLUDED.fullmatch(name):
            options.append(Option(match[1], match[2] or match[4] or "", values))
    return options


def draw_arguments(option: Option, generator: random.Random) -> list[str]:
    """Returns one spelling of `option`. lld may read a single dash as another option."""
    text = option.spelling
    if text.startswith("--") and text[2] != "o" and generator.random() < 0.15:
        text = text[1:]
    if not option.values:
        return [text]
    value = generator.choice(option.values)
    if "plugin-opt=" in text and generator.random() < 0.5:
        return (text + option.separator + value).split("=", 1)
    return [text, value] if option.separator == " " else [text + option.separator + value]


def run_link(command: list[str]) -> Outcome:
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    process = subprocess.run([*command, "-o", "out/program"], capture_output=True, check=False)
    files = {str(path): path.read_bytes() for path in Path("out").iterdir() if path.is_file()}
    return Outcome(process.returncode, process.stdout, process.stderr, files)


def draw_case(pools: list[list[Option]], generator: random.Random) -> tuple[list[str], Outcome]:
    """Draws one option from each pool. Returns clang's arguments and the in-process outcome."""
    while True:
        lld_arguments = [
            argument
            for pool in pools
            for argument in draw_arguments(generator.choice(pool), generator)
        ]
        if generator.random() < 0.3:
            Path("options.rsp").write_text("\n".join(lld_arguments))
            lld_arguments = ["@options.rsp"]
        arguments = generator.choice(INPUT_LAYOUTS) + [f"-Wl,{text}" for text in lld_arguments]
        outcome = run_link([*CLANG, *Path("ldflags").read_text().splitlines(), *arguments])
        if b"PLEASE submit a bug report" in outcome.stderr:  # a stack trace has addresses
            continue
        if outcome.exit_status == 0 or generator.random() < KEPT_FAILURE_PROBABILITY:
            return arguments, outcome


def check_case(arguments: list[str], expected: Outcome, cache: str) -> bool:
    """Exits unless both links through `cc` give `expected`. Returns whether cached backends ran."""
    launcher = ["thinprof", "cc", "--profile", "p.prof", "--cache", cache, "--"]
    for state in ("cold", "warm"):
        actual = run_link([*launcher, *CLANG, *arguments])
        for field, left, right in zip(Outcome._fields, actual, expected):
            if left != right:
                sys.exit(
                    f"{state} link with {arguments}: {field} differs:\n"
                    f"{left!r:.2000}\nexpected:\n{right!r:.2000}"
                )
    statistics = subprocess.check_output(["thinprof", "cache", "stats", "--json", "--cache", cache])
    return b'"backend"' in statistics


def main() -> None:
    seed, case_count = map(int, sys.argv[1:])
    generator = random.Random(seed)
    options = read_lld_options()
    cacheable = [option for option in options if not MOSTLY_IN_PROCESS.search(option.spelling)]
    codegen = [option for option in options if CODEGEN.search(option.spelling)]
    pool_choices = [[cacheable, codegen, cacheable, codegen], [options] * OPTIONS_PER_CASE]
    cached_count = 0
    for case_index in range(case_count):
        arguments, expected = draw_case(pool_choices[case_index % 2], generator)
        cached_count += check_case(arguments, expected, f"cache-{seed}-{case_index}")
    print(f"{cached_count} of {case_count} links used the cached backends")
    if cached_count < case_count // 4:
        sys.exit("too few links used the cached backends")


if __name__ == "__main__":
    main()
