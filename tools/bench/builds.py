"""Builds a workload with one annotator and one kind of profile, and scores the result."""
import hashlib
import json
import shutil
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import bolt
import profiles
import toolchain
from annotators import (
    BOLT,
    INSTRUMENTED,
    LAYOUT,
    Flags,
    add_judge_flags,
    get_sample_flags,
    get_thinprof_flags,
)
from drift import insert_lines
from edits import edit_sources
from logged_build import Unit
from process import (
    HOME,
    BenchError,
    create_directory_atomically,
    find_thinprof,
    get_child_cpu_seconds,
    recreate_directory,
    run,
)
from score import score_build
from table import Figures
from workloads import WORKLOADS

LARGE_MB = 40
EDITIONS = ["current", "drifted", "older", "unedited", "edited"]


class Case(NamedTuple):
    profiled: str = "current"  # the edition that the profile is of
    built: str = "current"
    seed: int | None = 1  # of the sampling noise; None counts every execution
    input: str = "train"


CASES = {
    "exact": Case(seed=None),
    "sparse": Case(),
    "recorded": Case(seed=None),  # by thinprof record; no sampling is simulated
    "resampled": Case(seed=2),
    "shifted": Case(input="shifted"),
    "iterated": Case(),
    "drifted": Case(built="drifted"),
    "upgraded": Case(profiled="older"),
    "edited": Case(profiled="unedited", built="edited"),
    "edited-fresh": Case(profiled="edited", built="edited"),
    "large": Case(),
}


def preprocess_units(units: list[Unit], directory: Path) -> None:
    for cwd, arguments in units:
        source = Path(next(a for a in arguments if a.endswith((".c", ".cc", ".cpp"))))
        stem = f"{source.parent.name}-{source.stem}".lstrip("-")
        output = directory / (stem + (".i" if source.suffix == ".c" else ".ii"))
        run([toolchain.get_driver(output), "-O2", "-E", *arguments, "-o", output], cwd)


def get_canonical_case(annotator: str, case: str) -> str:
    """Annotators that read no sample profile have one build for all cases with the same code."""
    if annotator not in ("none", *INSTRUMENTED):
        return case
    return "edited" if CASES[case].built == "edited" else "exact"


def is_older_than_thinprof(path: Path) -> bool:
    return path.stat().st_mtime < Path(find_thinprof()).stat().st_mtime


class Bench:
    """One workload with one kind of profile key and one pipeline, and its working directory."""

    def __init__(self, name: str, keys: str = "lines", pipeline: str = "thin") -> None:
        self.name, self.keys, self.workload = name, keys, WORKLOADS[name]
        self.pipeline = pipeline
        self.home = HOME / (f"{name}-{keys}" if pipeline == "thin" else f"{name}-{keys}-{pipeline}")
        self.home.mkdir(parents=True, exist_ok=True)
        self.fresh_directories: set[Path] = set()  # of the builds that this process has made

    def get_sources(self, edition: str) -> list[Path]:
        """Preprocessed sources."""
        directory = self.home / f"sources-{edition}"
        if not directory.exists():
            with create_directory_atomically(directory) as temporary:
                self.write_sources(edition, temporary)
        return sorted(directory.iterdir())

    def write_sources(self, edition: str, directory: Path) -> None:
        if edition in ("current", "older"):
            units = self.workload.older if edition == "older" else self.workload.units
            if not units:
                raise BenchError(f"{self.name} has no older release")
            preprocess_units(units(), directory)
            return
        texts = {source.name: source.read_text("latin-1") for source in self.get_sources("current")}
        if edition == "drifted":
            texts = {name: insert_lines(text) for name, text in texts.items()}
        else:
            texts = edit_sources(texts, edition)
        for name, text in texts.items():
            (directory / name).write_text(text, "latin-1")

    def build_program(self, directory: Path, edition: str, flags: Flags) -> Path:
        """Builds the program from nothing."""
        options = [*toolchain.KEYS[self.keys], *self.workload.compile_options, *flags.compile]
        options += toolchain.PIPELINES[self.pipeline]
        toolchain.compile_all(directory, self.get_sources(edition), options)
        return self.link_program(directory, flags, "program")

    def link_program(self, directory: Path, flags: Flags, name: str) -> Path:
        options = [*toolchain.PIPELINES[self.pipeline], *flags.link]
        return toolchain.link_program(directory, options, self.workload.libs, name)

    def get_profiled_binary(self, label: str, edition: str, flags: Flags) -> Path:
        directory = self.home / f"profiled-{label}"
        if not (directory / "program").exists():
            self.build_program(directory, edition, flags)
        return directory / "program"

    def record_profile(self, binary: Path, case: Case, profile: Path) -> None:
        is_shifted = case.input == "shifted"
        arguments = self.workload.get_shifted_arguments() if is_shifted else self.workload.train
        counts = profiles.count_executions(binary, arguments, case.input)
        if case.seed is not None:
            counts = profiles.simulate_sampling(counts, case.seed)
        profiles.write_profile(binary, counts, profile)

    def get_profile(self, case: str) -> Path:
        profile, edition = self.home / f"{case}.afdo", CASES[case].profiled
        if profile.exists() and not (case == "recorded" and is_older_than_thinprof(profile)):
            return profile
        if case == "recorded":
            binary = self.get_profiled_binary(edition, edition, Flags())
            run([find_thinprof(), "record", "-o", profile, "--", binary, *self.workload.train])
        elif case == "large":
            text = profile.with_suffix(".txt")
            profiles.enlarge_profile(self.get_profile("sparse"), LARGE_MB * 10**6, text)
            run(["llvm-profdata-22", "merge", "--sample", "--extbinary", text, "-o", profile])
        elif case == "iterated":
            binary = self.get_profiled_binary(case, edition, self.get_flags("llvm", "sparse"))
            self.record_profile(binary, CASES[case], profile)
        else:
            self.record_profile(
                self.get_profiled_binary(edition, edition, Flags()), CASES[case], profile
            )
        return profile

    def get_instrumented_profile(self, annotator: str, edition: str) -> Path:
        """The context-sensitive profile adds a second training run, of a build with the first."""
        label = f"{annotator}-edited" if edition == "edited" else annotator
        profile = self.home / f"{label}.profdata"
        if profile.exists():
            return profile
        first_profiles, options = [], ["-fprofile-generate"]
        if annotator == "instrumented-cs":
            first_profiles = [self.get_instrumented_profile("instrumented", edition)]
            options = [f"-fprofile-use={first_profiles[0]}", "-fcs-profile-generate"]
        binary = self.get_profiled_binary(label, edition, Flags(tuple(options), tuple(options)))
        raw = binary.with_suffix(".profraw")
        run([binary, *self.workload.train], env={"LLVM_PROFILE_FILE": str(raw)})
        run(["llvm-profdata-22", "merge", raw, *first_profiles, "-o", profile])
        return profile

    def build_baseline(self, edition: str) -> Path:
        """thinprof's summaries of one edition, recorded by a build without a profile."""
        directory = self.home / f"summaries-{edition}"
        shutil.rmtree(directory, ignore_errors=True)
        self.build_program(
            self.home / "profiled-recording", edition, get_thinprof_flags("--summaries", directory)
        )
        return directory

    def get_flags(self, annotator: str, case: str) -> Flags:
        if annotator == "none":
            return Flags()
        if annotator in INSTRUMENTED:
            use = (f"-fprofile-use={self.get_instrumented_profile(annotator, CASES[case].built)}",)
            return Flags(use, use if annotator == "instrumented-cs" else ())
        if annotator == "thinprof-baseline":
            baseline = self.build_baseline(CASES[case].profiled)
            return get_sample_flags(annotator, self.get_profile(case), "--baseline", baseline)
        return get_sample_flags(annotator, self.get_profile(case))

    def build_and_check(self, directory: Path, edition: str, flags: Flags) -> Figures:
        """Builds the program, checks its output, and returns the build's time and size."""
        self.get_sources(edition)
        start = get_child_cpu_seconds()
        program = self.build_program(directory, edition, flags)
        figures = {
            "build_s": get_child_cpu_seconds() - start,
            "text_kb": toolchain.measure_text_kb(program),
        }
        self.check_output(program)
        return figures

    def check_output(self, program: Path) -> None:
        if self.hash_output(program) != self.expected_output:
            raise BenchError(f"{program} prints other output than the build without a profile")

    def build_judged_program(self, directory: Path, edition: str, flags: Flags) -> Path:
        """The judge runs before the code generator, so without LTO it needs a second compile."""
        flags = add_judge_flags(flags, self.pipeline)
        if self.pipeline != "none":
            return self.link_program(directory, flags, "judged")
        program = self.build_program(directory / "judge", edition, flags)
        program.with_name("sites").rename(directory / "sites")
        return program.rename(directory / "judged")

    def build_and_score(self, directory: Path, edition: str, flags: Flags) -> Figures:
        """Builds the program, then a judged copy, and saves the figures beside them."""
        figures = self.build_and_check(
            directory, edition, flags._replace(link=(*flags.link, toolchain.KEEP_NATIVE))
        )
        toolchain.save_link_flags(directory, flags.link)
        if self.pipeline == "none":
            toolchain.keep_native_objects(directory)
        judged = self.build_judged_program(directory, edition, flags)
        run([judged, *self.workload.test], env={"BENCH_JUDGE_OUT": str(directory / "records")})
        figures |= score_build(directory)
        (directory / "figures.json").write_text(json.dumps(figures))
        self.fresh_directories.add(directory)
        return figures

    def get_directory(self, annotator: str, case: str) -> Path:
        return self.home / f"{annotator}-{get_canonical_case(annotator, case)}"

    def get_figures(self, annotator: str, case: str, rebuild: bool = False) -> Figures:
        """Returns the figures of the last build, and builds first if there is none."""
        case, directory = get_canonical_case(annotator, case), self.get_directory(annotator, case)
        if annotator == BOLT:
            return self.get_bolt_figures(case, rebuild)
        if rebuild or not all(any(directory.glob(name)) for name in ("figures.json", "native.*")):
            if annotator == LAYOUT:
                return self.relink_with_layout(directory, case, rebuild)
            return self.build_and_score(
                directory, CASES[case].built, self.get_flags(annotator, case)
            )
        saved: Figures = json.loads((directory / "figures.json").read_text())
        return saved

    def relink_with_layout(self, directory: Path, case: str, rebuild: bool) -> Figures:
        """Has the figures of the thinprof build, but for the size."""
        first_directory = self.get_directory("thinprof", case)
        rebuild = rebuild and first_directory not in self.fresh_directories
        figures = self.get_figures("thinprof", case, rebuild)
        recording = recreate_directory(directory) / "layout.prof"
        for path in (*first_directory.glob("*.o"), *first_directory.glob("*.ii")):
            shutil.copy(path, directory)
        training_run = [first_directory / "program", *self.workload.train]
        run([find_thinprof(), "record", "-o", recording, "--", *training_run])
        flags = get_sample_flags("thinprof", self.get_profile(case), "--layout", recording)
        toolchain.save_link_flags(directory, flags.link)
        program = self.link_program(
            directory, Flags(link=(*flags.link, toolchain.KEEP_NATIVE)), "program"
        )
        if self.pipeline == "none":
            toolchain.keep_native_objects(directory)
        self.check_output(program)
        figures["text_kb"] = toolchain.measure_text_kb(program)
        (directory / "figures.json").write_text(json.dumps(figures))
        return figures

    def get_bolt_figures(self, case: str, rebuild: bool) -> Figures:
        """BOLT starts from the instrumented-cs build, whose figures it has."""
        figures = self.get_figures("instrumented-cs", case, rebuild)
        directory = self.get_directory(BOLT, case)
        if rebuild or not (directory / "program").exists():
            build_directory = self.get_directory("instrumented-cs", case)
            self.check_output(bolt.optimise_build(build_directory, directory, self.workload))
        return figures

    def hash_output(self, program: Path) -> bytes:
        return hashlib.sha256(run([program, *self.workload.test])).digest()

    @cached_property
    def expected_output(self) -> bytes:
        return self.hash_output(self.get_profiled_binary("current", "current", Flags()))
