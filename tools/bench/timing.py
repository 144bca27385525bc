"""Distinguishes programs whose speeds differ by a percent, on a machine that is not idle.

Another tenant can slow a core by half from one second to the next, so the programs run at the same
time and take turns on one processor. Where the linker happens to put the code is worth a few
percent too, so each round uses another layout."""
import math
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median, stdev

import toolchain
from builds import Bench
from process import BenchError, Command
from table import Figures, Rows


def run_concurrently(commands: Sequence[Command]) -> list[float]:
    """Returns each command's CPU seconds."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        running = [
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            for command in commands
        ]
    finally:
        os.sched_setaffinity(0, allowed)
    seconds = []
    for process in running:
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds.append(usage.ru_utime + usage.ru_stime)
    for process, command in zip(running, commands):
        if process.returncode:
            raise BenchError(f"{command[0]} failed while it was timed")
    return seconds


def compute_speedup(seconds: Sequence[float], reference: Sequence[float]) -> Figures:
    """The geometric mean over the rounds, and its standard error."""
    logs = [math.log(baseline / measured) for measured, baseline in zip(seconds, reference)]
    figures = {"run_s": median(seconds), "speedup": math.exp(fmean(logs))}
    if len(logs) > 1:
        figures["noise"] = figures["speedup"] * stdev(logs) / math.sqrt(len(logs))
    return figures


def time_builds(bench: Bench, directories: Mapping[str, Path], runs: int) -> Rows:
    """Speedups are over the first of the builds."""
    if not runs:
        return {name: {} for name in directories}
    rounds = [
        run_concurrently(
            [
                [
                    toolchain.link_with_random_padding(directory, bench.workload.libs, seed),
                    *bench.workload.test,
                ]
                for directory in directories.values()
            ]
        )
        for seed in range(1, runs + 1)
    ]
    seconds = list(zip(*rounds))
    return {
        name: compute_speedup(measured, seconds[0]) for name, measured in zip(directories, seconds)
    }
