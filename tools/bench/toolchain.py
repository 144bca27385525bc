"""Compiles and links a directory of sources, and reads LLVM's time traces."""
import json
import shlex
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from process import JOBS, BenchError, recreate_directory, run

COMPILE = ["-O2", "-w", "-flto=thin", "-fno-pie", "-gline-tables-only"]
LINK = ["-O2", "-flto=thin", "-no-pie", "-fuse-ld=lld", f"-Wl,--thinlto-jobs={JOBS}"]
KEEP_NATIVE = "-Wl,--lto-obj-path=native."  # LTO's objects, as native., native.1 and so on
PIPELINES: dict[str, list[str]] = {  # given after COMPILE and LINK, which they override
    "thin": [],
    "full": ["-flto=full"],
    "none": ["-fno-lto", "-ffunction-sections"],  # LTO gives each function a section too
}
KEYS = {
    "lines": ["-fdebug-info-for-profiling"],
    "probes": ["-fdebug-info-for-profiling", "-fpseudo-probe-for-profiling"],
}


def get_driver(*sources: Path) -> str:
    return "clang++-22" if any(source.suffix == ".ii" for source in sources) else "clang-22"


def compile_all(directory: Path, sources: Sequence[Path], flags: Sequence[str]) -> None:
    """Compiles copies, so that every edition has the same file names, as in one checkout."""
    recreate_directory(directory)

    def compile_one(source: Path) -> None:
        shutil.copy(source, directory)
        run([get_driver(source), *COMPILE, *flags, "-c", source.name], directory)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(compile_one, sources))


def link_program(
    directory: Path, flags: Sequence[str], libs: Sequence[str], name: str = "program"
) -> Path:
    objects = sorted(path.name for path in directory.glob("*.o"))
    run([get_driver(*directory.iterdir()), *LINK, *flags, *objects, *libs, "-o", name], directory)
    return directory / name


def keep_native_objects(directory: Path) -> None:
    """The equivalent of KEEP_NATIVE for a build without LTO."""
    for number, path in enumerate(sorted(directory.glob("*.o")), 1):
        shutil.copy(path, directory / f"native.{number}")


def save_link_flags(directory: Path, flags: Sequence[str]) -> None:
    """Some flags place sections, so link_native_objects() repeats them all."""
    (directory / "link.rsp").write_text(shlex.join(flags))


def link_native_objects(
    directory: Path, flags: Sequence[str], libs: Sequence[str], output: Path
) -> Path:
    """Links the code of a link with KEEP_NATIVE again."""
    objects = sorted(directory.glob("native.*"), key=lambda path: (len(path.name), path.name))
    saved_flags = [f"@{path.name}" for path in directory.glob("link.rsp")]
    inputs = [*(f"-Wl,{path.name}" for path in objects), *libs]
    driver = get_driver(*directory.iterdir())
    run([driver, *LINK, *saved_flags, *flags, *inputs, "-o", output], directory)
    return output


def link_with_random_padding(directory: Path, libs: Sequence[str], seed: int) -> Path:
    """Puts random gaps between the functions. BOLT's output has no objects, and stays as it is."""
    if not any(directory.glob("native.*")):
        return directory / "program"
    flags = ["-s", f"-Wl,--randomize-section-padding={seed}"]
    return link_native_objects(directory, flags, libs, directory / "shuffled")


def measure_text_kb(program: Path) -> float:
    return int(run(["llvm-size-22", program]).split()[6]) / 1000


def read_annotation_ms(annotator: str, traces: Sequence[Path]) -> float:
    """Time inside the annotator's passes."""
    passes = (
        ("total thinprof",)
        if annotator.startswith("thinprof")
        else ("total sampleprofileloader", "total pgoindirectcall")
    )
    spent: list[int] = [
        event["dur"]
        for trace in traces
        for event in json.loads(trace.read_bytes())["traceEvents"]
        if event["name"].lower().startswith(passes)
    ]
    if not spent:
        raise BenchError(f"no pass of {annotator} in the time trace {traces[0]}")
    return sum(spent) / 1000
