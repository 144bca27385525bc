"""Counts the samples that stock LLVM's loader applies to a kernel that thinprof has built.

Only the files that define a sampled function are compiled again, with Kbuild's saved commands and
without code generation. The loader reports each sample count that it applies in a remark."""
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from process import JOBS, recreate_directory, run

REMARK_PASS = "sample-profile-impl"
KBUILD_IMPORT_LIMIT = "--mllvm=-import-instr-limit=5"


def find_compile_commands(directory: Path, modules: Collection[str]) -> list[str]:
    """Returns shell commands without the launcher and the output. `modules` are base names."""
    pattern = re.compile(r"^savedcmd_.* cc -- (.*-fprofile-sample-use=.*) -c -o \S+ (\S+\.c)\b")
    matches = (pattern.match(path.read_text()) for path in sorted(directory.rglob(".*.o.cmd")))
    return [f"{m[1]} -c {m[2]}" for m in matches if m and Path(m[2]).name in modules]


def count_applied_samples(remark_files: Iterable[Path]) -> int:
    """A function that several modules define or import counts once, with its largest sum."""
    pattern = re.compile(r"^Function: +(\S+)\n(?:.+\n)*?  - NumSamples: +'(\d+)'", re.MULTILINE)
    largest: Counter[str] = Counter()
    for path in remark_files:
        module: Counter[str] = Counter()
        for function, samples in pattern.findall(path.read_text()):
            module[function.strip("'").partition(".llvm.")[0]] += int(samples)
        largest |= module
    return largest.total()


def count_stock_samples(
    directory: Path, modules: Collection[str], link_flags: Sequence[str] | None
) -> int:
    """`link_flags` are those of a kernel with ThinLTO, whose link runs the loader again."""
    output_directory = recreate_directory(directory / "stock")

    def compile_bitcode(index: int, command: str) -> Path:
        bitcode = output_directory / f"{index}.bc"
        flags = ["-emit-llvm", "-o", str(bitcode), f"-foptimization-record-passes={REMARK_PASS}"]
        run(["sh", "-c", f"{command} {shlex.join(flags)}"], directory)
        return bitcode

    commands = find_compile_commands(directory, modules)
    with ThreadPoolExecutor(JOBS) as pool:
        objects = list(pool.map(compile_bitcode, range(len(commands)), commands))
    if link_flags:
        remarks = ["--opt-remarks-filename", "link.opt.yaml", "--opt-remarks-passes", REMARK_PASS]
        linker = ["ld.lld-22", "-r", "--lto-emit-llvm", KBUILD_IMPORT_LIMIT, *link_flags, *remarks]
        run([*linker, *objects], output_directory)
    return count_applied_samples(output_directory.glob("*.opt.yaml*"))
