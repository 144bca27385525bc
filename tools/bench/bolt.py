"""Optimises a finished build with BOLT, from the exact counts of an instrumented training run."""
from pathlib import Path

import toolchain
from process import recreate_directory, run
from workloads import Workload

OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort"]
OPTIONS += ["-split-functions", "-split-all-cold", "-icf=all"]


def optimise_build(build_directory: Path, directory: Path, workload: Workload) -> Path:
    """Links the native objects of `build_directory` again, and returns the optimised program."""
    original, instrumented, counts, program = (
        directory / name for name in ("original", "instrumented", "counts.fdata", "program")
    )
    recreate_directory(directory)
    toolchain.link_native_objects(build_directory, ["-Wl,--emit-relocs"], workload.libs, original)
    instrument = ["-instrument", f"-instrumentation-file={counts}"]
    run(["llvm-bolt-22", original, *instrument, "-o", instrumented])
    run([instrumented, *workload.train])
    run(["llvm-bolt-22", original, f"-data={counts}", *OPTIONS, "-o", program])
    return program
