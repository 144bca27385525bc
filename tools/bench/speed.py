"""The time and memory of thinprof's commands as inputs grow, beside LLVM's tools."""
import itertools
import os
import re
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from statistics import median

import cost
import profiles
import toolchain
from annotators import get_sample_flags
from builds import Bench
from process import (
    HERE,
    Argument,
    Command,
    Usage,
    find_thinprof,
    measure_usage,
    recreate_directory,
    run,
)
from table import Figures, Rows

EXAMPLE = HERE.parent / "example"
SHORT_RUNS = 21


class Inputs:
    """Profiles and summaries of each size, made when they are first needed."""

    def __init__(self, bench: Bench, megabytes: int, modules: int) -> None:
        self.bench, self.megabytes, self.modules = bench, megabytes, modules
        self.scratch = recreate_directory(bench.home / "speed")

    def get_text_profile(self, times: int) -> Path:
        """The large profile, or one that is so many times larger."""
        text = self.bench.home / f"large-{self.megabytes * times}.txt"
        if not text.exists():
            temporary = text.with_suffix(".tmp")
            profiles.enlarge_profile(
                self.bench.get_profile("sparse"), self.megabytes * times * 10**6, temporary
            )
            temporary.rename(text)
        return text

    def get_binary_profile(self, times: int) -> Path:
        """Beyond the large profile, llvm-profdata would need tens of gigabytes to write it."""
        text = self.get_text_profile(times)
        binary = text.with_suffix(".afdo")
        if not binary.exists():
            run(
                [find_thinprof(), "convert", text, "--format", "extbinary", "-o", binary]
                if times > 1
                else get_merge_command(text, binary)
            )
        return binary

    def get_profiles_by_size(self) -> dict[str, Path]:
        return {
            "sparse": self.bench.get_profile("sparse"),
            "large": self.get_binary_profile(1),
            "ten times larger": self.get_binary_profile(10),
        }

    @cached_property
    def build(self) -> tuple[Path, Figures]:
        return cost.build_with_summaries(self.bench)

    def build_example_summaries(self) -> Path:
        directory = recreate_directory(self.scratch / "example")
        flags = get_sample_flags("thinprof", EXAMPLE / "synth.prof", "--summaries", directory)
        run(
            [
                "clang-22",
                *toolchain.LINK,
                *flags.compile,
                *flags.link,
                *EXAMPLE.glob("*.c"),
                "-o",
                self.scratch / "synth",
            ]
        )
        return directory

    def replicate_summaries(self, modules: int) -> Path:
        """The workload's summaries, listed repeatedly under other names."""
        source, directory = self.build[0], self.scratch / f"summaries-{modules}"
        if directory.exists():
            return directory
        shutil.copytree(source, directory, copy_function=os.link)
        listing = next(directory.glob("programs/*.list"))
        lines = listing.read_text().splitlines()[:-1]
        module_entries = [line.split()[1:] for line in lines if line.startswith("module ")]
        lines = [line for line in lines if not line.startswith("module ")]
        for number, (*hashes, name) in zip(range(modules), itertools.cycle(module_entries)):
            lines.append(f"module {' '.join(hashes)} {number}-{name}")
            for digest, stage in zip(hashes, ("prelink", "postlink")):
                if (file := directory / f"modules/{name}.{digest}.{stage}").exists():
                    os.link(file, file.with_name(f"{number}-{file.name}"))
        listing.unlink()  # it is still a link to the workload's own
        listing.write_text("\n".join([*lines, f"end {modules}\n"]))
        return directory


def get_merge_command(profile: Path, output: Path) -> Command:
    return ["llvm-profdata-22", "merge", "--sample", "--extbinary", profile, "-o", output]


def get_usage_figures(usage: Usage, prefix: str = "") -> Figures:
    return {f"{prefix}cpu_s": usage.cpu_s, f"{prefix}peak_mb": usage.peak_mb}


def measure_indexing(inputs: Inputs) -> Rows:
    """The first `thinprof flags`, with an empty cache, against a merge of the same file."""
    rows = {}
    for times, form in itertools.product((1, 10), ("binary", "text")):
        profile = (
            inputs.get_text_profile(times) if form == "text" else inputs.get_binary_profile(times)
        )
        cache = recreate_directory(inputs.scratch / "cache")
        row = {"file_mb": profile.stat().st_size / 1e6} | get_usage_figures(
            measure_usage(
                [find_thinprof(), "flags", "--compile", "--profile", profile, "--cache", cache]
            )
        )
        if times == 1:
            row |= get_usage_figures(
                measure_usage(get_merge_command(profile, cache / "merged")), "llvm_"
            )
        rows[form if times == 1 else f"{form}, ten times larger"] = row
        shutil.rmtree(cache)
    return rows


def measure_compiling(inputs: Inputs) -> Rows:
    """One of the workload's modules, the median by size, as the profile grows around its part."""
    sources = sorted(inputs.bench.get_sources("current"), key=lambda path: path.stat().st_size)
    source, rows = sources[(len(sources) - 1) // 2], {}
    for size, profile in inputs.get_profiles_by_size().items():
        row: Figures = {}
        for annotator, prefix in ("thinprof", ""), ("llvm", "llvm_"):
            command: Command = [
                toolchain.get_driver(source),
                *toolchain.COMPILE,
                *toolchain.KEYS[inputs.bench.keys],
                *get_sample_flags(annotator, profile).compile,
                "-c",
                source,
            ]
            row |= get_usage_figures(
                min(measure_usage(command, inputs.scratch) for _ in range(3)), prefix
            )
        rows[size] = row
    return rows


def measure_launching(inputs: Inputs) -> Rows:
    """With the index in place. `cc` is charged what it adds to the compile of a tiny module."""
    compile_command: list[Argument] = ["clang-22", *toolchain.COMPILE, "-c", EXAMPLE / "limit.c"]
    rows = {}
    for size, profile in inputs.get_profiles_by_size().items():
        commands: dict[str, Command] = {
            "nothing": ["true"],
            "flags": [find_thinprof(), "flags", "--compile", "--profile", profile],
            "cc": [find_thinprof(), "cc", "--profile", profile, "--", *compile_command],
            "compile": [*compile_command, *get_sample_flags("thinprof", profile).compile],
        }
        runs = [
            {
                name: 1000 * measure_usage(command, inputs.scratch).cpu_s
                for name, command in commands.items()
            }
            for _ in range(SHORT_RUNS)
        ]
        rows[size] = {
            "flags_ms": median(ms["flags"] - ms["nothing"] for ms in runs),
            "cc_ms": median(ms["cc"] - ms["compile"] for ms in runs),
            "compile_ms": median(ms["compile"] - ms["nothing"] for ms in runs),
        }
    return rows


def measure_replay(inputs: Inputs) -> Rows:
    """Replay's time, beside that of the build that it replaces."""

    def time_replay(summaries: Path) -> Figures:
        return measure_usage(
            [
                find_thinprof(),
                "replay",
                "--profile",
                inputs.bench.get_profile("sparse"),
                "--summaries",
                summaries,
            ]
        )._asdict()

    summaries, figures = inputs.build
    workload_figures = time_replay(summaries)
    workload_figures |= {
        "build_s": figures["build_s"],
        "build_percent": 100 * workload_figures["cpu_s"] / figures["build_s"],
    }
    return {inputs.bench.name: workload_figures} | {
        f"{count} modules": time_replay(inputs.replicate_summaries(count))
        for count in (inputs.modules // 10, inputs.modules)
    }


def write_shifted_profile(profile: Path, output: Path) -> Path:
    """Multiplies by ten the count of each line whose offset ends in 3, in any function."""
    text = run([find_thinprof(), "convert", profile, "--format", "text", "-o", "-"])
    output.write_bytes(re.sub(rb"(?m)^ +\d*3: [1-9]\d*", rb"\g<0>0", text))
    run([find_thinprof(), "convert", output, "--format", "extbinary", "-o", output])
    return output


def get_command_lines(profile: Path, summaries: Path, output: Path) -> dict[str, Command]:
    def largest(stage: str) -> Path:
        return max(summaries.glob(f"modules/*.{stage}"), key=lambda path: path.stat().st_size)

    shifted = write_shifted_profile(profile, output.with_name("shifted"))
    refresh: list[Argument] = ["refresh", "--from", profile, "--to", shifted, "-o", output]
    return {
        "convert to text": ["convert", profile, "--format", "text", "-o", output],
        "convert to extbinary": ["convert", profile, "--format", "extbinary", "-o", output],
        "refresh": refresh,
        "refresh --summaries": [*refresh, "--summaries", summaries],
        "show": ["show", largest("postlink")],
        "prelink": ["prelink", "--profile", profile, largest("prelink"), "-o", output],
        "postlink": ["postlink", "--profile", profile, largest("postlink"), "-o", output],
        "replay": ["replay", "--profile", profile, "--summaries", summaries],
        "report": ["report", "--summaries", summaries],
        "report --json": ["report", "--summaries", summaries, "--json"],
        "report --html": ["report", "--summaries", summaries, "--html", output],
        "explain": ["explain", "main", "--summaries", summaries],
    }


def measure_commands(inputs: Inputs) -> Rows:
    """Tiny is the example. Huge is the large profile, with its index in place, and many modules."""
    sized = {
        "tiny_": (EXAMPLE / "synth.prof", inputs.build_example_summaries()),
        "huge_": (inputs.get_binary_profile(1), inputs.replicate_summaries(inputs.modules)),
    }
    rows: Rows = {}
    for prefix, (profile, summaries) in sized.items():
        get_sample_flags("thinprof", profile)
        for name, arguments in get_command_lines(
            profile, summaries, inputs.scratch / "output"
        ).items():
            rows.setdefault(name, {}).update(
                get_usage_figures(measure_usage([find_thinprof(), *arguments]), prefix)
            )
    return rows


PARTS: dict[str, Callable[[Inputs], Rows]] = {
    part.__name__.removeprefix("measure_"): part
    for part in (
        measure_indexing,
        measure_compiling,
        measure_launching,
        measure_replay,
        measure_commands,
    )
}
