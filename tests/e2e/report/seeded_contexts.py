"""Checks on seeded programs and profiles that the report calls a hot context used exactly if its
samples reach the IR that the code generator receives.

Each callee has one hot context, in which alone it calls its own marker function. The count of the
calls to that marker in the IR therefore shows, independently of the summaries, whether the context
reached any weights."""

import json
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

SEED_COUNT = 3
CALLEE_COUNT = 24
ATTRIBUTES = ["", "__attribute__((noinline))", '__attribute__((target("avx2")))']


@dataclass
class Callee:
    index: int
    attribute: str
    is_in_caller_module: bool
    caller_state: str  # "unchanged", "without_call" or "deleted"
    context_count: int
    base_count: int


def generate_callee(generator: random.Random, index: int) -> Callee:
    return Callee(
        index,
        generator.choice(ATTRIBUTES),
        generator.random() < 0.3,
        generator.choice(["unchanged"] * 4 + ["without_call", "deleted"]),
        generator.randrange(50_000, 100_000),
        generator.choice([0, 10, 40_000, 90_000]),
    )


def write_sources(directory: Path, callees: list[Callee]) -> None:
    callers, library = "", ""
    for callee in callees:
        i = callee.index
        declarations = f"void marker{i}(void), other{i}(void), tail{i}(void), callee{i}(int);\n"
        definition = (
            f"{callee.attribute} void callee{i}(int x) {{\n"
            f" if (x)\n  marker{i}();\n else\n  other{i}();\n}}\n"
        )
        callers += declarations + (definition if callee.is_in_caller_module else "")
        library += "" if callee.is_in_caller_module else declarations + definition
        if callee.caller_state != "deleted":
            call = f"callee{i}(x);" if callee.caller_state == "unchanged" else ""
            callers += f"void caller{i}(int x) {{\n {call}\n tail{i}();\n}}\n"
    (directory / "callers.c").write_text(callers)
    (directory / "library.c").write_text(library)


def format_records(callee: Callee) -> str:
    i, hot, base = callee.index, callee.context_count, callee.base_count
    records = (
        f"caller{i}:{3 * hot}:{hot}\n 2: {hot} tail{i}:{hot}\n"
        f" 1: callee{i}:{2 * hot}\n  1: {hot}\n  2: {hot} marker{i}:{hot}\n  4: 0\n"
    )
    if base:
        records += f"callee{i}:{2 * base}:{base}\n 1: {base}\n 2: 0\n 4: {base} other{i}:{base}\n"
    return records


def run_command(command: str, directory: Path) -> str:
    return subprocess.check_output(command.split(), cwd=directory, text=True)


def count_marker_calls(directory: Path) -> dict[int, int]:
    call_counts = dict.fromkeys(range(CALLEE_COUNT), 0)
    for path in directory.glob("*.precodegen.bc"):
        ir = run_command(f"llvm-dis {path.name} -o -", directory)
        weights = dict(re.findall(r'^(!\d+) = !{!"branch_weights", i\d+ (\d+)}', ir, re.MULTILINE))
        for index, node in re.findall(r"call void @marker(\d+)\(.*!prof (!\d+)", ir):
            call_counts[int(index)] += int(weights[node])
    return call_counts


def check_seed(seed: int) -> list[bool]:
    """Returns per callee whether its context was used."""
    generator = random.Random(seed)
    callees = [generate_callee(generator, index) for index in range(CALLEE_COUNT)]
    directory = Path(f"seed{seed}")
    directory.mkdir()
    write_sources(directory, callees)
    (directory / "profile").write_text("".join(map(format_records, callees)))
    compiler = "thinprof cc --profile profile --summaries s -- clang -O2 -fPIC"
    run_command(f"{compiler} -fno-semantic-interposition -c callers.c library.c", directory)
    run_command(f"{compiler} -shared -Wl,--save-temps callers.o library.o -o program", directory)
    report = json.loads(run_command("thinprof report --summaries s --json", directory))
    replay = json.loads(run_command("thinprof replay --summaries s --json", directory))
    assert replay["fates"] == report["fates"], seed
    assert sum(status["samples"] for status in report["fates"]) == report["samples"], seed

    rows = {row["symbol"]: row for row in report["functions"]}
    call_counts = count_marker_calls(directory)
    outcomes = [call_counts[callee.index] > callee.context_count / 10 for callee in callees]
    for callee, is_used in zip(callees, outcomes):
        row = rows[f"callee{callee.index}"]
        expected = 0 if is_used else 2 * callee.context_count
        assert row["samples_by_fate"].get("lost_context", 0) == expected, (seed, callee, row)
        assert row["used"] == row["samples"] - expected, (seed, callee, row)
    return outcomes


if __name__ == "__main__":
    all_outcomes = [outcome for seed in range(SEED_COUNT) for outcome in check_seed(seed)]
    assert min(all_outcomes.count(True), all_outcomes.count(False)) >= 5, all_outcomes
