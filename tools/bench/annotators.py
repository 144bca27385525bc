"""The flags that put each annotator, and the judge that scores them, into a build."""
import hashlib
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from process import HERE, HOME, Argument, create_directory_atomically, find_thinprof, run

LLVM_OPTIONS: dict[str, list[str]] = {  # given to both phases
    "llvm": [],
    "llvm-classic": ["-sample-profile-use-profi=0"],
    "llvm-profi": ["-sample-profile-use-profi"],
    "llvm-overwrite": ["-overwrite-existing-weights"],
    "llvm-salvage": ["-salvage-stale-profile", "-salvage-unused-profile"],
}
THINPROF_OPTIONS: dict[str, list[str]] = {
    "thinprof": [],
    "thinprof-baseline": [],  # with --baseline, whose directory depends on the case
    "thinprof-no-overwrite": ["--no-overwrite"],
}
BOLT = "instrumented-cs-bolt"
INSTRUMENTED = ["instrumented", "instrumented-cs", BOLT]
LAYOUT = "thinprof-layout"  # the thinprof build, recorded and linked again with --layout
ANNOTATORS = ["none", *LLVM_OPTIONS, *INSTRUMENTED, *THINPROF_OPTIONS, LAYOUT]
SAMPLERS = [*LLVM_OPTIONS, "thinprof", "thinprof-no-overwrite"]  # they need only a sample profile


class Flags(NamedTuple):
    compile: tuple[str, ...] = ()
    link: tuple[str, ...] = ()


def get_llvm_flags(annotator: str, profile: Path) -> Flags:
    use, options = f"-fprofile-sample-use={profile}", LLVM_OPTIONS[annotator]
    classic = ["-fno-sample-profile-use-profi"] if annotator == "llvm-classic" else []
    return Flags(
        (use, *classic, *(word for option in options for word in ("-mllvm", option))),
        (use, *(f"-Wl,-mllvm,{option}" for option in options)),
    )


def get_thinprof_flags(*options: Argument) -> Flags:
    extra = shlex.split(os.environ.get("THINPROF_ARGS", ""))
    printed = (
        run([find_thinprof(), "flags", stage, *options, *extra]).decode()
        for stage in ("--compile", "--link")
    )
    return Flags(*(tuple(shlex.split(text)) for text in printed))


def get_sample_flags(annotator: str, profile: Path, *thinprof_options: Argument) -> Flags:
    if annotator in LLVM_OPTIONS:
        return get_llvm_flags(annotator, profile)
    return get_thinprof_flags("--profile", profile, *THINPROF_OPTIONS[annotator], *thinprof_options)


def add_judge_flags(flags: Flags, pipeline: str) -> Flags:
    """The judge is built on first use, and again when its source changes."""
    plugin, runtime = HERE / "judge/judge.cpp", HERE / "judge/runtime.c"
    digest = hashlib.sha256(plugin.read_bytes() + runtime.read_bytes()).hexdigest()
    directory = HOME / f"judge-{digest[:8]}"
    if not directory.exists():
        with create_directory_atomically(directory) as temporary:
            options = run(["llvm-config-22", "--cxxflags"]).decode().split()
            run(["clang-22", "-O1", "-c", runtime, "-o", "runtime.o"], temporary)
            run(
                ["clang++-22", *options, "-O1", "-fPIC", "-shared", plugin, "-ojudge.so"], temporary
            )
    link = (*flags.link, f"{directory}/runtime.o")
    if pipeline == "none":
        return Flags((*flags.compile, f"-fpass-plugin={directory}/judge.so"), link)
    return Flags(flags.compile, (*link, f"-Wl,--load-pass-plugin={directory}/judge.so"))
