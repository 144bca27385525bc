"""What `thinprof record` costs, and how well its sampled windows agree with exact counts."""
import os
import re
import subprocess
from collections import Counter
from math import sqrt
from pathlib import Path
from statistics import mean, median, stdev

import toolchain
from annotators import Flags
from builds import Bench
from process import (
    HOME,
    Argument,
    BenchError,
    Command,
    find_thinprof,
    get_child_cpu_seconds,
    recreate_directory,
    run,
)
from table import Figures, Rows
from workloads import PROGRAMS

RUN_SECONDS = 4  # of parallel_rounds.c, whose rounds take about a millisecond
GROUP_ROUND_COUNT = 200
REPEAT_COUNT = 3


def get_recorder(profile: Path, *options: str) -> list[Argument]:
    return [find_thinprof(), "record", "--method", "trace", "-o", profile, *options, "--"]


def measure_cpu_seconds(command: Command, env: dict[str, str] | None = None) -> float:
    start_s = get_child_cpu_seconds()
    run(command, env=env)
    return get_child_cpu_seconds() - start_s


def record_with_log(command: Command) -> Figures:
    """Returns the total CPU time of a recording, and the figures in its debug log."""
    start_s = get_child_cpu_seconds()
    completed = subprocess.run(
        command,
        env={**os.environ, "THINPROF_DEBUG": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if completed.returncode:
        raise BenchError(f"thinprof record failed:\n{completed.stderr[-2000:]}")
    figures = {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", completed.stderr)}
    return figures | {"cpu_s": get_child_cpu_seconds() - start_s}


def get_training_command(bench: Bench) -> list[Argument]:
    return [bench.get_profiled_binary("current", "current", Flags()), *bench.workload.train]


def measure_peers(bench: Bench, directory: Path) -> Figures:
    """The CPU time of the training run under callgrind, and with -fprofile-generate."""
    generate = ("-fprofile-generate",)
    instrumented = bench.get_profiled_binary("instrumented", "current", Flags(generate, generate))
    program, *arguments = get_training_command(bench)
    run(["llvm-objcopy-22", "--strip-debug", program, directory / "stripped"])
    callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={directory}/counts"]
    return {
        "callgrind": measure_cpu_seconds(
            [*callgrind, "--dump-instr=yes", directory / "stripped", *arguments]
        ),
        "instrumented": measure_cpu_seconds(
            [instrumented, *arguments], {"LLVM_PROFILE_FILE": f"{directory}/raw"}
        ),
    }


def measure_training(bench: Bench) -> Figures:
    """The CPU seconds that each way of profiling adds to a training run."""
    directory, command = recreate_directory(bench.home / "recorder"), get_training_command(bench)
    native_s = median(measure_cpu_seconds(command) for _ in range(REPEAT_COUNT))
    recordings = [
        record_with_log([*get_recorder(directory / "profile"), *command])
        for _ in range(REPEAT_COUNT)
    ]
    added_s = median(r["cpu_s"] - r["symbolisation_s"] for r in recordings) - native_s
    return {
        "native_s": native_s,
        "added_s": added_s,
        "ns_per_instruction": 1e9 * added_s / median(r["traced_instructions"] for r in recordings),
        "symbolisation_s": median(r["symbolisation_s"] for r in recordings),
    } | {f"{peer}_added_s": s - native_s for peer, s in measure_peers(bench, directory).items()}


def read_line_counts(profile: Path) -> Counter[tuple[str, ...]]:
    """The counts of a text profile, by function, inline stack and location."""
    counts: Counter[tuple[str, ...]] = Counter()
    stack: list[str] = []
    for line in profile.read_text().splitlines():
        del stack[len(line) - len(line.lstrip(" ")) :]
        if body := re.match(r" +([\d.]+): (\d+)( |$)", line):
            counts[(*stack, body[1])] = int(body[2])
        else:
            stack.append(re.sub(r"(:\d+)+$", "", line.strip()))
    return counts


def compare_windows(bench: Bench) -> Figures:
    """Compares a training run that has only sampled windows with one that is counted exactly.

    `distance` is the percentage of the counts that is at the wrong lines, and `scale` the ratio of
    their sums."""
    directory, command = recreate_directory(bench.home / "recorder"), get_training_command(bench)
    run([*get_recorder(directory / "exact", "--format=text", "--exact-budget=600"), *command])
    run([*get_recorder(directory / "sampled", "--format=text", "--exact-budget=0"), *command])
    exact, sampled = read_line_counts(directory / "exact"), read_line_counts(directory / "sampled")
    scale = sampled.total() / exact.total()
    difference = sum(abs(sampled[line] / scale - exact[line]) for line in exact | sampled)
    return {"distance": 50 * difference / exact.total(), "scale": scale}


def measure_delay_ratio(command: Command) -> float:
    """The time of a run of parallel_rounds.c, over its time if no round had been delayed.

    The latter comes from the median of each group of consecutive rounds, since a recorder touches
    only a few of them. Changes of the machine's speed, which dominate the difference between two
    runs, thus cancel."""
    seconds = [float(line) for line in run(command).split()]
    groups = [seconds[i : i + GROUP_ROUND_COUNT] for i in range(0, len(seconds), GROUP_ROUND_COUNT)]
    return sum(seconds) / sum(median(group) * len(group) for group in groups)


def measure_slowdown(command: Command, profile: Path, run_count: int) -> Figures:
    """The program times itself, so start-up and symbolisation do not count."""
    recorded = [*get_recorder(profile, "--overhead=2"), *command]
    percentages = [
        100 * (measure_delay_ratio(recorded) / measure_delay_ratio(command) - 1)
        for _ in range(run_count)
    ]
    figures = {"slowdown_percent": mean(percentages)}
    return figures | ({"noise": stdev(percentages) / sqrt(run_count)} if run_count > 1 else {})


def measure_slowdowns(run_count: int) -> Rows:
    """With one thread and with one for each processor, with and without frequent system calls."""
    directory = recreate_directory(HOME / "recorder")
    program, processor_count = directory / "parallel_rounds", len(os.sched_getaffinity(0))
    flags = ["-O2", "-gline-tables-only", *toolchain.KEYS["lines"], "-pthread"]
    run(["clang-22", *flags, PROGRAMS / "parallel_rounds.c", "-o", program])
    return {
        f"threads={thread_count} writes={write_count}": measure_slowdown(
            [program, str(thread_count), str(write_count), str(RUN_SECONDS)],
            directory / "profile",
            run_count,
        )
        for thread_count in sorted({1, processor_count})
        for write_count in (0, 100)
    }
