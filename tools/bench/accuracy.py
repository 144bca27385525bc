"""The accuracy of each annotator's estimates with fresh, stale and iterated profiles."""
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotators import get_sample_flags
from builds import CASES, Bench
from machine_counts import measure_machine_counts
from table import Figures, Rows
from timing import time_builds

COLUMNS = ["branch_error", "count_error", "indirect_m", "text_kb", "build_s"]
STALE_CASES = ["drifted", "upgraded", "edited"]


class Build(NamedTuple):
    annotator: str
    case: str


class RunOptions(NamedTuple):
    runs: int  # timed runs of each program
    rebuild: bool  # rebuild the peers
    reuse: bool  # reuse thinprof's last builds
    machine_counts: bool  # count each program's instructions and taken branches

    def should_rebuild(self, annotator: str) -> bool:
        return self.rebuild or (annotator.startswith("thinprof") and not self.reuse)


def select_columns(figures: Figures) -> Figures:
    return {column: figures[column] for column in COLUMNS}


def compare_builds(bench: Bench, builds: Mapping[str, Build], run_options: RunOptions) -> Rows:
    rows = {
        name: bench.get_figures(annotator, case, run_options.should_rebuild(annotator))
        for name, (annotator, case) in builds.items()
    }
    directories = {name: bench.get_directory(*build) for name, build in builds.items()}
    times = time_builds(bench, directories, run_options.runs)
    rows = {name: select_columns(rows[name]) | times[name] for name in rows}
    if run_options.machine_counts:
        arguments = bench.workload.short_test or bench.workload.test
        for name, figures in rows.items():
            figures |= measure_machine_counts(directories[name] / "program", arguments)
    return rows


def compare_annotators(
    bench: Bench, case: str, annotators: Sequence[str], run_options: RunOptions
) -> Rows:
    return compare_builds(bench, {a: Build(a, case) for a in annotators}, run_options)


def measure_kept_gain(
    bench: Bench, cases: Sequence[str], annotators: Sequence[str], run_options: RunOptions
) -> Rows:
    """The percentage of a fresh profile's gain in branch_error that a stale profile keeps."""
    fresh_errors: dict[tuple[str, str], float] = {}
    table = {}
    for case in (case for case in cases if case != "upgraded" or bench.workload.older):
        rows = compare_annotators(bench, case, ["none", *annotators], run_options)
        none = rows["none"]["branch_error"]
        for annotator in annotators:
            fresh = (
                annotator.partition("-")[0],
                "edited-fresh" if CASES[case].built == "edited" else "sparse",
            )
            if fresh not in fresh_errors:
                figures = bench.get_figures(*fresh, run_options.should_rebuild(annotator))
                fresh_errors[fresh] = figures["branch_error"]
            stale = rows[annotator]["branch_error"]
            row = {
                "none": none,
                "fresh": fresh_errors[fresh],
                "stale": stale,
                "kept_percent": 100 * (none - stale) / (none - fresh_errors[fresh]),
            }
            if run_options.runs:
                row["speedup"] = rows[annotator]["speedup"]
            table[f"{case}, {annotator}"] = row
    return table


def run_rounds(
    bench: Bench, annotators: Sequence[str], rounds: int, run_options: RunOptions
) -> Rows:
    """Round 0 is the sparse case. Each later one builds with a profile of the one before."""
    rows, directories = {}, {}
    for annotator in annotators:
        figures = bench.get_figures(annotator, "sparse", run_options.should_rebuild(annotator))
        directory = bench.get_directory(annotator, "sparse")
        for number in range(rounds + 1):
            if number:
                profile = bench.home / f"{annotator}-round{number}.afdo"
                bench.record_profile(directory / "program", CASES["sparse"], profile)
                directory = profile.with_suffix("")
                figures = bench.build_and_score(
                    directory, "current", get_sample_flags(annotator, profile)
                )
            name = f"{annotator}, round {number}"
            rows[name], directories[name] = select_columns(figures), directory
    times = time_builds(bench, directories, run_options.runs)
    return {name: rows[name] | times[name] for name in rows}
