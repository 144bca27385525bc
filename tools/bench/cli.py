"""The benchmark's command line: one function for each subcommand, and their options."""
import os
import runpy
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import accuracy
import caching
import cost
import debian
import generated
import hostile
import kernel
import projects
import recorder
import relink
import score
import speed
import summary
from annotators import ANNOTATORS, SAMPLERS
from builds import CASES, EDITIONS, LARGE_MB, Bench
from process import HOME, BenchError
from subcommand import Subcommand
from table import Report
from workloads import WORKLOADS

Action = Callable[[Namespace, Report], None]


def create_bench(options: Namespace) -> Bench:
    return Bench(options.workload, options.keys, options.pipeline)


def create_benches(options: Namespace) -> list[Bench]:
    return [Bench(name, options.keys, options.pipeline) for name in options.workloads]


def get_run_options(options: Namespace) -> accuracy.RunOptions:
    return accuracy.RunOptions(options.runs, options.rebuild, options.reuse, options.counts)


def run_setup(_options: Namespace, _report: Report) -> None:
    """install the Debian packages that the benchmark needs"""
    debian.install_packages()


def run_sources(options: Namespace, _: Report) -> None:
    """print the directory of preprocessed sources"""
    print(create_bench(options).get_sources(options.edition)[0].parent)


def run_profile(options: Namespace, _: Report) -> None:
    """print a profile's path"""
    print(create_bench(options).get_profile(options.case))


def run_compare(options: Namespace, report: Report) -> None:
    """build with each annotator, then score and time the programs"""
    rows = accuracy.compare_annotators(
        create_bench(options), options.case, options.annotators, get_run_options(options)
    )
    report.add(f"{options.workload}, {options.case}", rows)


def run_worst(options: Namespace, _: Report) -> None:
    """list the largest estimation errors of a build that compare has made"""
    directory = create_bench(options).get_directory(options.annotator, options.case)
    if not (directory / "figures.json").exists():
        raise BenchError(f"{directory} has no judged build; run 'bench compare' first")
    print(score.format_worst_sites(directory, options.rows))


def run_summary(options: Namespace, report: Report) -> None:
    """every workload against its best stock setting, with geometric means"""
    builds = summary.list_builds(options.case, options.stock, options.annotators)
    summary.report_summary(report, create_benches(options), builds, get_run_options(options))


def run_stale(options: Namespace, report: Report) -> None:
    """the share of a fresh profile's gain that stale profiles keep"""
    for bench in create_benches(options):
        rows = accuracy.measure_kept_gain(
            bench, options.cases, options.annotators, get_run_options(options)
        )
        report.add(f"{bench.name}, {bench.keys}", rows)


def run_rounds(options: Namespace, report: Report) -> None:
    """profile the optimised program and rebuild it, for several rounds"""
    for bench in create_benches(options):
        report.add(
            bench.name,
            accuracy.run_rounds(
                bench, options.annotators, options.rounds, get_run_options(options)
            ),
        )


def run_hostile(options: Namespace, report: Report) -> None:
    """build with random and wrong profiles; fails if a build or its output breaks"""
    failures = []
    for bench in create_benches(options):
        rows, found = hostile.measure_distortions(
            bench, options.annotator, options.profiles, options.seed
        )
        report.add(f"{bench.name}, {bench.keys}", rows)
        failures += found
    if failures:
        raise BenchError("\n".join(failures))


def run_cost(options: Namespace, report: Report) -> None:
    """time inside the annotators' passes"""
    rows = cost.measure_annotation(create_bench(options), options.case, options.annotators)
    report.add(f"{options.workload}, {options.case}", rows)


def run_sizes(options: Namespace, report: Report) -> None:
    """the size of each stage's summaries, against that of the bitcode"""
    report.add(
        "summaries", {b.name: cost.measure_summary_sizes(b) for b in create_benches(options)}
    )


def run_speed(options: Namespace, report: Report) -> None:
    """time and memory of indexing, of the launchers, of replay and of every other command"""
    inputs = speed.Inputs(create_bench(options), options.megabytes, options.modules)
    for part in options.parts:
        report.add(part, speed.PARTS[part](inputs))


def run_recorder(options: Namespace, report: Report) -> None:
    """what 'thinprof record' costs, beside callgrind and -fprofile-generate"""
    benches = create_benches(options)
    if "training" in options.parts:
        report.add("training", {b.name: recorder.measure_training(b) for b in benches})
    if "windows" in options.parts:
        report.add("windows", {b.name: recorder.compare_windows(b) for b in benches})
    if "overhead" in options.parts:
        report.add("--overhead 2", recorder.measure_slowdowns(options.runs))


def run_caching(options: Namespace, report: Report) -> None:
    """what a new profile, an edit or another checkout costs through 'thinprof cc' and ccache"""
    rows = caching.measure_changes(create_bench(options), options.cases, not options.unchecked)
    report.add(options.workload, rows)


def run_relink(options: Namespace, report: Report) -> None:
    """the CPU time of a relink with --layout, over that of a cold build"""
    report.add("relink", {b.name: relink.measure_relink(b) for b in create_benches(options)})


def run_projects(options: Namespace, report: Report) -> None:
    """record, rebuild, time and test whole projects with their own build systems"""
    if options.runs < 1:
        raise BenchError(f"--runs must be at least 1, not {options.runs}")
    for name in options.projects:
        report.add(name, {"thinprof": projects.measure_project(name, options.runs)})


def run_inference(options: Namespace, report: Report) -> None:
    """time on one function with a huge, irreducible control-flow graph"""
    report.add("inference", generated.measure_inference(options.annotators, options.blocks))


def run_matching(options: Namespace, report: Report) -> None:
    """time on one function whose calls have all changed since it was profiled"""
    report.add("matching", generated.measure_matching(options.annotators, options.calls))


def run_kernel(options: Namespace, report: Report) -> None:
    """build and boot Linux with a profile; fails if that breaks or objtool warns"""
    rows = {name: kernel.measure_kernel(name, options.profile) for name in options.builds}
    report.add("kernel", rows)
    for name, figures in rows.items():
        if figures["objtool_warnings"]:
            raise BenchError(f"objtool has warnings; see {HOME / 'kernel' / name / 'make.log'}")


def make_parser() -> ArgumentParser:
    description = "Compares profile annotators on real programs. See docs/benchmarks.md."
    parser = ArgumentParser(prog="bench", description=description)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(action: Action, prints_tables: bool = True) -> Subcommand:
        name = action.__name__.removeprefix("run_")
        subparser = subparsers.add_parser(name, help=action.__doc__, description=action.__doc__)
        subparser.set_defaults(action=action, json=False, counts=False, pipeline="thin")
        if prints_tables:
            subparser.add_argument("--json", action="store_true")
        return Subcommand(subparser)

    add_command(run_setup, prints_tables=False)

    command = add_command(run_sources, prints_tables=False)
    command.add_workload()
    command.add_choice("edition", EDITIONS)

    command = add_command(run_profile, prints_tables=False)
    command.add_workload()
    command.add_pipeline()
    command.add_choice("case", CASES)

    command = add_command(run_compare)
    command.add_workload()
    command.add_pipeline()
    command.add_choice("case", CASES)
    command.add_annotators("none,llvm,llvm-profi,thinprof")
    command.add_run_options(default_runs=11)
    command.add_counts_flag()

    command = add_command(run_worst, prints_tables=False)
    command.add_workload()
    command.add_pipeline()
    command.add_choice("case", CASES)
    command.add_choice("annotator", ANNOTATORS)
    command.add_number("--rows", 15, "sites for each figure")

    command = add_command(run_summary)
    command.add_workloads()
    command.add_pipeline()
    command.add_choice("--case", CASES, "sparse")
    command.add_choice_list("--stock", summary.STOCK)
    command.add_annotators("instrumented,thinprof")
    command.add_run_options(default_runs=11)
    command.add_counts_flag()

    command = add_command(run_stale)
    command.add_workloads(include_stale_only=True)
    command.add_pipeline()
    command.add_choice_list("--cases", accuracy.STALE_CASES)
    command.add_samplers("llvm-salvage,thinprof,thinprof-baseline", allow_baseline=True)
    command.add_run_options(default_runs=0)

    command = add_command(run_rounds)
    command.add_workloads()
    command.add_pipeline()
    command.add_samplers("thinprof")
    command.add_number("--rounds", 3, "number of new profiles")
    command.add_run_options(default_runs=0)

    command = add_command(run_hostile)
    command.add_workloads()
    command.add_pipeline()
    command.add_choice("--annotator", SAMPLERS, "thinprof")
    command.add_choice_list("--profiles", hostile.DISTORTIONS)
    command.add_number("--seed", 1, "seed of the distortions")

    command = add_command(run_cost)
    command.add_workload()
    command.add_choice("case", CASES)
    command.add_samplers("llvm,thinprof", allow_baseline=True)

    add_command(run_sizes).add_workloads()
    command = add_command(run_caching)
    command.add_workload()
    command.add_choice_list("--cases", caching.CASES)
    command.add_flag("--unchecked", "skip the comparisons with cold builds")

    add_command(run_relink).add_workloads()

    command = add_command(run_speed)
    command.add_workload()
    command.add_choice_list("--parts", speed.PARTS)
    command.add_number("--megabytes", LARGE_MB, "size of the large profile")
    command.add_number("--modules", 10_000, "modules in the huge build")

    command = add_command(run_recorder)
    command.add_workloads()
    command.add_choice_list("--parts", ["training", "windows", "overhead"])
    command.add_number("--runs", 3, "pairs of timed runs under --overhead")

    command = add_command(run_projects)
    command.add_choice_list("--projects", projects.PROJECTS)
    command.add_number("--runs", 5, "timed runs of each build")

    command = add_command(run_inference)
    command.add_samplers("llvm,thinprof")
    command.add_number("--blocks", 100_000, "blocks in the function")

    command = add_command(run_matching)
    command.add_samplers("llvm-salvage,thinprof")
    command.add_number("--calls", 20_000, "calls in the function")

    command = add_command(run_kernel)
    command.parser.add_argument("--profile", type=Path, required=True, help="of an x86-64 kernel")
    command.add_choice_list("--builds", kernel.BUILDS)
    return parser


def main() -> int:
    os.environ["XDG_CACHE_HOME"] = str(HOME / "cache")  # thinprof's indexes stay with our work
    if extra := os.environ.get("BENCH_WORKLOADS"):
        WORKLOADS.update(runpy.run_path(extra)["WORKLOADS"])
    options = make_parser().parse_args()
    report = Report(options.json)
    try:
        options.action(options, report)
    except (BenchError, OSError) as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 1
    finally:
        report.finish()
    return 0
