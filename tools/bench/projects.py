"""Takes whole projects through record, rebuild and their own tests, with only CC changed.

The reference is the same build through `thinprof cc --recordable`, which is plain ThinLTO with
line tables. It is also the program that is recorded."""
import json
import random
import shlex
import shutil
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import debian
import timing
from process import HOME, JOBS, create_directory_atomically, find_thinprof, run
from table import Figures
from workloads import LIB, PROGRAMS

ROOT = HOME / "projects"
BLOCK_SIZE_BYTES = 1 << 18


@dataclass
class Project:
    """The commands are for a shell in a copy of the sources."""

    get_sources: Callable[[], Path]
    build: str
    test: str
    workload: str  # $1 is "train" for the recorded run, and "test" for the timed ones


RUST_BUILD = """printf '#!/bin/sh\\nexec %s "$@"\\n' "$CC" >clang && chmod +x clang &&
    rustc --edition=2024 -O -Cdebuginfo=limited -Ccodegen-units=1 -Clinker-plugin-lto \\
        -Clinker=./clang -Clink-self-contained=-linker formulas.rs"""

# The client is not waited for, so the CPU time is the server's alone.
REDIS_WORKLOAD = """[ "$1" = train ] && keys=5000 || keys=20000
    rm -f socket
    (for _ in $(seq 600); do [ -S socket ] || sleep 0.1; done
     src/redis-benchmark -s socket -q -c 4 -P 100 -n 100000 -r $keys -t set,get,incr,lpush,hset,zadd
     src/redis-cli -s socket shutdown nosave) &
    exec src/redis-server --port 0 --unixsocket socket --save ''"""

PROJECTS = {
    "rust": Project(
        lambda: PROGRAMS,
        build=RUST_BUILD,
        test="./formulas 3 2000",
        workload='[ "$1" = train ] && seed=7 || seed=1234; exec ./formulas $seed 60000',
    ),
    "zlib": Project(
        partial(debian.fetch_source_package, "zlib"),
        build=f"./configure && make -j{JOBS}",
        test="make check",
        workload='./minigzip <"../../inputs/$1.bin" | ./minigzip -d',
    ),
    "fribidi": Project(
        partial(debian.fetch_source_package, "fribidi"),
        build=f"meson setup out --buildtype=release -Ddocs=false && meson compile -C out -j{JOBS}",
        test=f"meson test -C out --num-processes {JOBS} --timeout-multiplier 10",
        workload='exec out/bin/fribidi --nopad --nobreak "../../inputs/$1.txt"',
    ),
    "redis": Project(
        partial(debian.fetch_source_package, "redis"),
        build=f"make -j{JOBS} MALLOC=libc",
        test="./runtest --clients 8 --no-latency",
        workload=REDIS_WORKLOAD,
    ),
    # `make check` builds the command with the flags of tests/Makefile, so the build starts there.
    "zstd": Project(
        partial(debian.fetch_source_package, "libzstd"),
        build=f"make -j{JOBS} -C tests zstd DEBUGLEVEL=0",
        test="make -C tests check DEBUGLEVEL=0",
        workload="for level in 1 3 9; do"
        ' programs/zstd -$level --single-thread <"../../inputs/$1.bin" | programs/zstd -d; done',
    ),
}


def generate_bidirectional_text(seed: int) -> str:
    hebrew, arabic = map(chr, range(0x5D0, 0x5EB)), map(chr, range(0x627, 0x63B))
    alphabets = [list(string.ascii_lowercase), list(hebrew), list(arabic), list(string.digits)]
    generator = random.Random(seed)
    words = [
        "".join(generator.choices(alphabet, k=generator.randint(2, 8))).join(brackets)
        for alphabet in generator.choices(alphabets, weights=[3, 3, 3, 1], k=2000)
        for brackets in generator.choices([("", ""), ("", ","), ("(", ")")], weights=[17, 2, 1])
    ]
    return "".join(" ".join(generator.choices(words, k=16)) + "\n" for _ in range(50_000))


def write_inputs() -> None:
    """The binary inputs are alternate blocks of one large library."""
    if (ROOT / "inputs").exists():
        return
    with open(LIB / "libz3.so.4", "rb") as library:
        blocks = list(iter(partial(library.read, BLOCK_SIZE_BYTES), b""))
    with create_directory_atomically(ROOT / "inputs") as temporary:
        for index, name in enumerate(["train", "test"]):
            (temporary / f"{name}.bin").write_bytes(b"".join(blocks[index::2]))
            (temporary / f"{name}.txt").write_text(generate_bidirectional_text(index), "utf-8")


def run_logged(script: str, directory: Path, log_name: str, compiler: str) -> str:
    """Returns the script's output and messages, which also remain in the file `log_name`."""
    log = shlex.quote(log_name)
    command = f"({script}) >{log} 2>&1 || {{ tail -n 30 {log} >&2; exit 1; }}"
    run(["sh", "-c", command], directory, {"CC": compiler})
    return (directory / log_name).read_text(errors="replace")


def format_compiler(*options: str | Path) -> str:
    return shlex.join([find_thinprof(), "cc", *map(str, options), "--", "clang-22"])


def build_project(project: Project, directory: Path, compiler: str) -> str:
    """Builds a fresh copy of the sources, and returns the build's log."""
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(project.get_sources(), directory, symlinks=True)
    return run_logged(project.build, directory, "build.log", compiler)


def ensure_reference_build(name: str) -> Path:
    """The build is kept between runs, since it does not depend on thinprof's decisions."""
    directory = ROOT / name / "reference"
    if not (directory / "complete").exists():
        build_project(PROJECTS[name], directory, format_compiler("--recordable"))
        (directory / "complete").touch()
    return directory


def make_workload_command(project: Project, directory: Path, input_name: str) -> list[str]:
    return ["env", "-C", str(directory), "sh", "-c", project.workload, "sh", input_name]


def record_profile(project: Project, directory: Path, profile: Path) -> None:
    profile.unlink(missing_ok=True)
    workload = make_workload_command(project, directory, "train")
    run([find_thinprof(), "record", "-o", profile, "--", *workload])


def measure_used_percent(summaries: Path) -> float:
    report = json.loads(run([find_thinprof(), "report", "--summaries", summaries, "--json"]))
    samples = {status["fate"]: status["samples"] for status in report["fates"]}
    return float(100 * (samples["applied"] + samples["recovered"]) / sum(samples.values()))


def measure_project(name: str, runs: int) -> Figures:
    """Raises BenchError if a build or the project's test suite fails."""
    write_inputs()
    project, reference = PROJECTS[name], ensure_reference_build(name)
    profile, summaries, optimised = (ROOT / name / p for p in ("profile", "summaries", "optimised"))
    record_profile(project, reference, profile)
    shutil.rmtree(summaries, ignore_errors=True)
    compiler = format_compiler("--profile", profile, "--summaries", summaries)
    log = build_project(project, optimised, compiler)
    commands = [make_workload_command(project, build, "test") for build in (reference, optimised)]
    reference_seconds, seconds = zip(*(timing.run_concurrently(commands) for _ in range(runs)))
    figures = timing.compute_speedup(seconds, reference_seconds)
    figures["used_percent"] = measure_used_percent(summaries)
    log += run_logged(project.test, optimised, "test.log", compiler)
    return figures | {"warnings": log.count("thinprof: warning")}
