"""usage: PYTHONPATH=tools/bench python3 tests/accuracy/make.py build/test/tests/driver_estimates

Writes the cases of tests/e2e/accuracy/replay.test.sh. Each is a run of one subcommand of thinprof
itself: its sparse profile, the postlink summaries of its hottest modules, and their actual counts.
It needs the benchmark's packages. Afterwards, copy the errors that the test prints to expected.txt.
"""
import json
import shlex
import shutil
import sys
from pathlib import Path

import score
from annotators import get_sample_flags
from builds import Bench
from cost import build_with_summaries
from logged_build import Unit
from process import HOME, Argument, recreate_directory, run
from workloads import WORKLOADS, Workload

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
DRIVER = Path(sys.argv[1]).resolve()
MODULES_PER_CASE = 5

# Per block: its execution count, then that of each distinct successor if it is a branch.
Counts = list[list[int]]


def list_command_units() -> list[Unit]:
    """Returns the sources of the thinprof command, with the options that CMake gives them."""
    tree = HOME / "accuracy-tree"
    run(["cmake", "--fresh", "-S", CHECKOUT, "-B", tree, "-GNinja", "-DTHINPROF_PLUGIN=OFF"])
    run(["ninja", "-C", tree, "thinprof"])
    inputs = run(["ninja", "-C", tree, "-t", "inputs", "thinprof"]).decode().splitlines()
    sources = [tree / name for name in inputs if name.endswith(".c")]
    commands = json.loads((tree / "compile_commands.json").read_text())
    arguments = {Path(entry["file"]): shlex.split(entry["command"]) for entry in commands}
    options = {source: args[1 : args.index("-o")] for source, args in arguments.items()}
    return [(tree, [*options[source], str(source)]) for source in sources]


def read_actual_counts(directory: Path) -> dict[str, Counts]:
    """Omits the functions that never ran, and those whose name is not unique."""
    names = score.read_sites(directory)
    functions: list[tuple[str, Counts]] = []
    for record in score.read_records(directory):
        if record.kind == score.FUNCTION_START:
            functions.append((names[record.site], []))
        elif record.kind == score.BLOCK:
            functions[-1][1].append([record.execution_count])
        elif record.kind in (score.FIRST_EDGE, score.NEXT_EDGE):
            functions[-1][1][-1].append(record.execution_count)
    all_names = [name for name, _ in functions]
    return {
        name: counts for name, counts in functions if counts[0][0] and all_names.count(name) == 1
    }


def write_case(name: str, bench: Bench) -> None:
    profile, summaries = bench.get_profile("sparse"), recreate_directory(bench.home / "summaries")
    flags = get_sample_flags("thinprof", profile, "--summaries", summaries)
    bench.build_and_score(bench.home / "judged", "current", flags)
    actual_counts = read_actual_counts(bench.home / "judged")
    modules = {}
    for summary in sorted(summaries.glob("modules/*.postlink")):
        functions = json.loads(run([DRIVER, profile, summary]))
        modules[summary] = {
            name: actual_counts[name] for name in functions if name in actual_counts
        }

    def count_executions(summary: Path) -> int:
        return sum(block[0] for counts in modules[summary].values() for block in counts)

    directory = recreate_directory(HERE / name)
    shutil.copy(profile, directory / "profile.afdo")
    for summary in sorted(modules, key=count_executions, reverse=True)[:MODULES_PER_CASE]:
        stem = directory / summary.name.partition(".")[0]
        shutil.copy(summary, stem.with_suffix(".postlink"))
        stem.with_suffix(".json").write_text(
            json.dumps(modules[summary], separators=(",", ":")) + "\n"
        )


def main() -> None:
    input_bench = Bench("lua")
    profile = input_bench.get_profile("sparse")
    summaries, _ = build_with_summaries(input_bench)
    largest = max(summaries.glob("modules/*.postlink"), key=lambda path: path.stat().st_size)
    commands: dict[str, list[Argument]] = {
        "convert": ["convert", profile, "--format", "text", "-o", HOME / "accuracy-output"],
        "postlink": ["postlink", largest, "--profile", profile],
    }
    libraries = tuple(
        f"-l{name}" for name in "zstd xxhash z md iberty m jansson hiredis elf".split()
    )
    for command, keys in ("convert", "lines"), ("postlink", "lines"), ("postlink", "probes"):
        arguments = commands[command]
        WORKLOADS[command] = Workload(
            list_command_units, arguments, arguments, libraries, compile_options=("-std=c23",)
        )
        write_case(f"{command}-{keys}", Bench(command, keys))


main()
