"""What annotation adds to a build, in time and in bytes."""
from collections.abc import Iterable, Sequence
from pathlib import Path

import toolchain
from annotators import Flags, get_sample_flags
from builds import CASES, Bench
from process import recreate_directory
from table import Figures, Rows


def measure_annotation(bench: Bench, case: str, annotators: Sequence[str]) -> Rows:
    """Milliseconds inside each annotator's passes, from LLVM's own time trace."""
    rows = {}
    for annotator in annotators:
        directory, flags = bench.home / f"cost-{annotator}", bench.get_flags(annotator, case)
        traced = Flags(
            (*flags.compile, "-ftime-trace"), (*flags.link, "-Wl,--time-trace=link.trace")
        )
        bench.build_program(directory, CASES[case].built, traced)
        rows[annotator] = {
            "prelink_ms": toolchain.read_annotation_ms(annotator, sorted(directory.glob("*.json"))),
            "postlink_ms": toolchain.read_annotation_ms(annotator, [directory / "link.trace"]),
        }
    return rows


def build_with_summaries(bench: Bench) -> tuple[Path, Figures]:
    """Builds the sparse case with --summaries. Returns their directory, and the build's figures."""
    summaries = recreate_directory(bench.home / "summaries-sparse")
    flags = get_sample_flags("thinprof", bench.get_profile("sparse"), "--summaries", summaries)
    return summaries, bench.build_and_check(bench.home / "cost-summaries", "current", flags)


def sum_kilobytes(files: Iterable[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1000


def measure_summary_sizes(bench: Bench) -> Figures:
    """Against the bitcode of the stock build, which holds no summary."""
    bench.get_figures("llvm", "sparse")
    sizes = {"bitcode_kb": sum_kilobytes(bench.get_directory("llvm", "sparse").glob("*.o"))}
    summaries, _ = build_with_summaries(bench)
    for stage in "prelink", "postlink":
        sizes[f"{stage}_kb"] = sum_kilobytes(summaries.glob(f"modules/*.{stage}"))
        sizes[f"{stage}_percent"] = 100 * sizes[f"{stage}_kb"] / sizes["bitcode_kb"]
    return sizes
