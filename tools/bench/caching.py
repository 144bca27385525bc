"""What a change of profile, of source or of checkout costs through `thinprof cc` and ccache."""
import json
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toolchain
from annotators import Flags, add_judge_flags, get_llvm_flags, get_thinprof_flags
from builds import Bench
from process import (
    JOBS,
    Argument,
    BenchError,
    find_thinprof,
    get_child_cpu_seconds,
    recreate_directory,
    run,
)
from profiles import convert_to_text
from score import score_build
from table import Figures, Rows


class Checkout:
    """Sources and local caches. Those made with the same `shared` directory share remote caches."""

    def __init__(self, bench: Bench, name: str, shared: Path) -> None:
        home = recreate_directory(bench.home / f"caching-{name}")
        self.bench, self.directory, self.shared = bench, recreate_directory(home / "build"), shared
        self.summaries = home / "summaries"
        self.env = {
            "CCACHE_DIR": str(home / "ccache"),
            "CCACHE_REMOTE_STORAGE": f"file:{shared}/ccache",
            "XDG_CACHE_HOME": str(home / "cache"),
        }
        self.sources = [Path(shutil.copy(s, self.directory)) for s in bench.get_sources("current")]
        self.objects = sorted(source.with_suffix(".o").name for source in self.sources)

    def run(self, *command: Argument) -> bytes:
        return run(command, self.directory, self.env)

    def compile(self, launcher: Sequence[Argument], flags: Sequence[str]) -> None:
        common = [
            *toolchain.COMPILE,
            *toolchain.KEYS[self.bench.keys],
            *self.bench.workload.compile_options,
            *flags,
            f"-ffile-prefix-map={self.directory}=.",
        ]

        def compile_one(source: Path) -> None:
            self.run(*launcher, "ccache", toolchain.get_driver(source), *common, "-c", source.name)

        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(compile_one, self.sources))

    def link(
        self, launcher: Sequence[Argument], flags: Sequence[str], name: str = "program"
    ) -> None:
        self.run(
            *launcher,
            toolchain.get_driver(*self.sources),
            *toolchain.LINK,
            *flags,
            *self.objects,
            *self.bench.workload.libs,
            "-o",
            name,
        )

    def build_with_stock_llvm(self, profile: Path) -> Figures:
        flags, start = get_llvm_flags("llvm", profile), get_child_cpu_seconds()
        self.compile([], flags.compile)
        self.link([], [*flags.link, "-Wl,--thinlto-cache-dir=lto-cache"])
        return {"cpu_s": get_child_cpu_seconds() - start}

    def build(self, profile: Path) -> Figures:
        """Its CPU time, and how many compiles and backends missed their caches."""
        cache: list[Argument] = ["--cache", self.shared / "thinprof"]
        options: list[Argument] = ["--profile", profile, "--summaries", self.summaries, *cache]
        launcher: list[Argument] = [find_thinprof(), "cc", *options, "--"]
        self.run("ccache", "--zero-stats")
        self.run(find_thinprof(), "cache", "zero", *cache)
        start = get_child_cpu_seconds()
        self.compile(launcher, [])
        self.link(launcher, [])
        spent = get_child_cpu_seconds() - start
        counters = self.run("ccache", "--print-stats").split()
        kinds = json.loads(self.run(find_thinprof(), "cache", "stats", "--json", *cache))["kinds"]
        return {
            "cpu_s": spent,
            "compiles": int(counters[counters.index(b"cache_miss") + 1]),
            "backends": kinds["backend"]["misses"],
        }

    def measure_errors(self, profile: Path, arguments: Sequence[Argument]) -> Figures:
        """Scores the current objects, linked with `profile` and run with `arguments`."""
        flags = add_judge_flags(get_thinprof_flags("--profile", profile), "thin")
        self.link([], flags.link, "judged")
        run(
            [self.directory / "judged", *arguments],
            env={"BENCH_JUDGE_OUT": str(self.directory / "records")},
        )
        return {
            name: value for name, value in score_build(self.directory).items() if "error" in name
        }

    def read_program(self) -> bytes:
        return (self.directory / "program").read_bytes()


def create_cold_checkout(bench: Bench, name: str) -> Checkout:
    return Checkout(bench, name, recreate_directory(bench.home / f"caching-{name}-shared"))


def edit_cold_function(checkout: Checkout, profile: Path) -> None:
    """Adds a statement to the first line of an external function without samples, in the module
    that has the most samples and such a function."""
    text = convert_to_text(profile)
    totals = {name: int(total) for name, total in re.findall(r"^(\S+):(\d+):\d+$", text, re.M)}
    sampled_names = set(re.findall(r"([^\s:]+):\d", text))
    candidates = []
    for source in checkout.sources:
        listing = checkout.run("llvm-nm-22", "--defined-only", source.with_suffix(".o")).decode()
        symbols = re.findall(r" ([TtW]) (\S+)$", listing, re.M)
        sample_count = sum(totals.get(name, 0) for _, name in symbols)
        names = [name for kind, name in symbols if kind == "T" and name not in sampled_names]
        # A constructor or destructor has two symbols, and the profile may have only the other.
        names = [name for name in names if not re.search("[CD][012]E", name)]
        candidates += [(-sample_count, name, source) for name in names]
    for _, symbol, source in sorted(candidates):
        name = run(["llvm-cxxfilt-22", "--no-params", symbol]).decode().strip()
        definition = rf"\b{re.escape(name)}\)?\s*\([^;{{}}]*\)\s*(const\s*)?\{{"
        statement = " static volatile int call_count; call_count = 1;"
        edited, count = re.subn(definition, rf"\g<0>{statement}", source.read_text("latin-1"))
        if count == 1:
            source.write_text(edited, "latin-1")
            return
    raise BenchError(f"{checkout.bench.name} has no function without samples to edit")


class Experiment:
    """Each case starts from a checkout that is built with the `sparse` profile."""

    def __init__(self, bench: Bench, compares_with_cold: bool) -> None:
        self.bench, self.compares_with_cold = bench, compares_with_cold
        self.sparse = bench.get_profile("sparse")
        self.checkout = create_cold_checkout(bench, "first")
        self.rows: Rows = {"cold": self.checkout.build(self.sparse)}
        self.cold_program = self.checkout.read_program()

    def check_program(self, checkout: Checkout, expected: bytes) -> None:
        if checkout.read_program() != expected:
            raise BenchError(f"{checkout.directory}/program differs from that of a cold build")

    def rebuild(self, profile: Path) -> Figures:
        """Also checks the result against a cold build of the same sources and profile."""
        figures = self.checkout.build(profile)
        if self.compares_with_cold:
            cold = create_cold_checkout(self.bench, "cold")
            for source in self.checkout.sources:
                shutil.copy(source, cold.directory)
            cold.build(profile)
            self.check_program(self.checkout, cold.read_program())
        return figures

    def rebuild_refreshed(self, old: Path, new: Path) -> tuple[Path, Figures]:
        """The checkout's latest build must be with `old`. The time includes that of the refresh."""
        profile = self.bench.home / f"refreshed-{new.name}"
        options: list[Argument] = ["--summaries", self.checkout.summaries, "-o", profile]
        start = get_child_cpu_seconds()
        run([find_thinprof(), "refresh", "--from", old, "--to", new, *options])
        refresh_seconds = get_child_cpu_seconds() - start
        row = self.rebuild(profile)
        row["cpu_s"] += refresh_seconds
        return profile, row

    def compare_refresh(self, old: Path, new: Path, label: str, arguments: list[Argument]) -> None:
        """`new` is a profile of the run with `arguments`."""
        refreshed, row = self.rebuild_refreshed(old, new)
        row |= self.checkout.measure_errors(refreshed, arguments)
        self.checkout.build(new)
        errors = self.checkout.measure_errors(new, arguments)
        row["error_ratio"] = max(row[name] / error for name, error in errors.items())
        self.rows[f"refreshed to {label}"] = row
        self.rows[f"{label} itself"] = errors

    def measure_checkouts(self) -> None:
        stock = create_cold_checkout(self.bench, "stock")
        self.rows["stock, cold"] = stock.build_with_stock_llvm(self.sparse)
        self.rows["no change"] = self.checkout.build(self.sparse)
        second = Checkout(self.bench, "second", self.checkout.shared)
        self.rows["second checkout"] = second.build(self.sparse)
        self.check_program(self.checkout, self.cold_program)
        self.check_program(second, self.cold_program)

    def measure_resampled(self) -> None:
        resampled = self.bench.get_profile("resampled")
        _, self.rows["refreshed to resampled"] = self.rebuild_refreshed(self.sparse, resampled)

    def measure_edit(self) -> None:
        edit_cold_function(self.checkout, self.sparse)
        self.rows["one line edited"] = self.rebuild(self.sparse)
        for source in self.bench.get_sources("current"):
            shutil.copy(source, self.checkout.directory)

    def measure_shifted(self) -> None:
        arguments = self.bench.workload.get_shifted_arguments()
        self.compare_refresh(self.sparse, self.bench.get_profile("shifted"), "shifted", arguments)

    def measure_recordings(self) -> None:
        """Records the test run, since the training run is short enough to be counted exactly."""
        binary = self.bench.get_profiled_binary("current", "current", Flags())
        first, second = (self.bench.home / f"recording-{number}.afdo" for number in (1, 2))
        for profile in first, second:
            run([find_thinprof(), "record", "-o", profile, "--", binary, *self.bench.workload.test])
        self.checkout.build(first)
        self.compare_refresh(first, second, "second recording", self.bench.workload.test)


CASES = {
    "checkouts": Experiment.measure_checkouts,
    "resampled": Experiment.measure_resampled,
    "edit": Experiment.measure_edit,
    "shifted": Experiment.measure_shifted,
    "recordings": Experiment.measure_recordings,
}


def measure_changes(bench: Bench, cases: Sequence[str], compares_with_cold: bool) -> Rows:
    experiment = Experiment(bench, compares_with_cold)
    for case in cases:
        experiment.checkout.build(experiment.sparse)
        CASES[case](experiment)
    for figures in experiment.rows.values():
        if "cpu_s" in figures:
            figures["of_cold"] = figures["cpu_s"] / experiment.rows["cold"]["cpu_s"]
    return experiment.rows
