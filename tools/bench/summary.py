"""Every workload's figures as ratios to its peers', with geometric means."""
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from accuracy import Build, RunOptions, compare_builds
from annotators import BOLT
from builds import Bench
from table import Figures, Report, Rows
from workloads import Workload

STOCK = ["llvm", "llvm-classic", "llvm-profi"]
RATIO_COLUMNS = ["branch_error", "count_error", "indirect_m", "speedup", "text_kb", "build_s"]
RATIO_COLUMNS += ["instructions_m", "taken_m"]
MIN_CALLS_M = 0.001  # a ratio of smaller indirect call counts is noise
SPARSE_THINPROF = "thinprof, sparse"

GROUPS: dict[str, Callable[[Workload], bool]] = {
    "geometric mean": lambda workload: True,
    "of the large ones": lambda workload: workload.is_large,
    "of the held-out ones": lambda workload: workload.role == "held out",
}


def divide_by_best(rows: Rows, name: str, peers: Sequence[str]) -> Figures:
    ratios = {}
    for column in (c for c in RATIO_COLUMNS if c in rows[name]):
        best = (max if column == "speedup" else min)(rows[peer][column] for peer in peers)
        ratios[column] = max(rows[name][column], MIN_CALLS_M) / max(best, MIN_CALLS_M)
    return ratios


def tabulate_ratios(results: Mapping[Bench, Rows], name: str, peers: Sequence[str]) -> Rows:
    """A row for each workload, and then the geometric mean of each group that has members."""
    table = {bench.name: divide_by_best(rows, name, peers) for bench, rows in results.items()}
    for group, is_member in GROUPS.items():
        if members := [table[bench.name] for bench in results if is_member(bench.workload)]:
            table[group] = {c: geometric_mean(row[c] for row in members) for c in members[0]}
    return table


def list_builds(case: str, stock: Sequence[str], annotators: Sequence[str]) -> dict[str, Build]:
    """Only thinprof reads the recorded profile. Its peers, and itself, then have the sparse one."""
    if case != "recorded":
        return {name: Build(name, case) for name in ("none", *stock, *annotators)}
    builds = {name: Build(name, "sparse") for name in ("none", *stock)}
    builds[SPARSE_THINPROF] = Build("thinprof", "sparse")
    return builds | {name: Build(name, case) for name in annotators}


def list_comparisons(names: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of a thinprof build and the peer whose speed it is to reach."""
    sparse = SPARSE_THINPROF if SPARSE_THINPROF in names else "thinprof"
    pairs = [(sparse, "instrumented"), ("thinprof", SPARSE_THINPROF)]
    pairs += [("thinprof", "instrumented-cs"), ("thinprof-layout", BOLT)]
    return [(name, peer) for name, peer in pairs if name in names and peer in names]


def report_summary(
    report: Report, benches: Sequence[Bench], builds: Mapping[str, Build], run_options: RunOptions
) -> None:
    """Each workload's figures, their ratios to the best stock setting, and those to other peers."""
    results = {}
    for bench in benches:
        results[bench] = compare_builds(bench, builds, run_options)
        report.add(bench.name, results[bench])
    stock = [name for name in builds if name in STOCK]
    for name in (name for name in builds if name not in ("none", *stock)):
        report.add(f"{name} / best stock", tabulate_ratios(results, name, stock))
    for name, peer in list_comparisons(list(builds)):
        report.add(f"{name} / {peer}", tabulate_ratios(results, name, [peer]))
