"""usage: expect.py DIRECTORY < EXPECTATIONS

Checks the IR that `build` left in DIRECTORY. A line `[prelink]`, `[postlink]` or `[repair]`, or
several of these words in one bracket, selects the IR just after those passes. Other lines are

    F entry: N             F's entry count, or "unknown"
    F imports: G...        the functions that it asks the thin link for
    F calls G: N           its instructions that call G, which is * for indirect calls
    F counts G: N...       the counts on those, the largest first; "none" where there is none
    F runs G: N            how often they run by LLVM's block frequencies
    F branch G:LINE: ...   the probability of the heaviest edge, as "90%", "100% hint" or "none"
    F weights G:LINE: N... the weights, the heaviest first
    F values G:LINE: ...   a value profile, as "TOTAL TARGET=N TARGET=promoted"
    F nomerge: N           its calls that may not be merged

F may be FILE/F. LINE counts from the line of G, and " | " separates several instructions on it.
Counts come from a statistical fit, so those above 20 may be 4% off, and percentages 2 points.
"<N" and ">N" are bounds, and "-" says that the item does not exist.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import ir


def strip_llvm_suffix(name: str) -> str:
    return re.sub(r"\.llvm\.\d+", "", name)


def parse_block_counts(printed: str) -> dict[tuple[str, str], int]:
    counts = {}
    for part in printed.split("block-frequency-info: ")[1:]:
        function = part.split("\n")[0]
        for block, count in re.findall(r"^ - (.*): float.* count = (\d+)", part, re.M):
            counts[function, block] = int(count)
    return counts


def format_probability(site: ir.Site) -> str:
    if not site.weights:
        return "none"
    return f"{round(100 * max(site.weights) / sum(site.weights))}%" + " hint" * site.hinted


def format_descending(numbers: list[int]) -> str:
    return " ".join(str(n) if n >= 0 else "none" for n in sorted(numbers, reverse=True))


def collect_facts(
    function: ir.Function, counts: dict[tuple[str, str], int], names: dict[int, str]
) -> Iterator[tuple[str, str]]:
    yield "entry", "unknown" if function.entry is None else str(function.entry)
    yield "nomerge", str(sum(site.nomerge for site in function.sites))
    if function.imports:
        yield "imports", " ".join(sorted(names.get(g, hex(g)) for g in function.imports))
    calls = defaultdict(list)
    for site in function.sites:
        position = site.stack[0].rsplit(":", 2)[0] if site.stack else "nowhere"
        if site.callee:
            calls[strip_llvm_suffix(site.callee)].append(site)
        else:
            yield f"branch {position}", format_probability(site)
            yield f"weights {position}", format_descending(site.weights or [-1])
        if site.total is not None:
            targets = [
                f" {names.get(g, hex(g))}={'promoted' if n == ir.PROMOTED else n}"
                for g, n in site.values
            ]
            yield f"values {position}", str(site.total) + "".join(targets)
    for callee, sites in calls.items():
        yield f"calls {callee}", str(len(sites))
        call_counts = [(s.weights or [-1])[0] if s.total is None else s.total for s in sites]
        yield f"counts {callee}", format_descending(call_counts)
        if function.entry is not None:
            yield f"runs {callee}", str(sum(counts.get((function.name, s.block), 0) for s in sites))


def read_stage(directory: Path, stage: str, names: dict[int, str]) -> dict[str, str]:
    facts = defaultdict(list)
    paths = sorted(directory.glob(f"*thinprof-{stage}*.ll"))
    if not paths:
        sys.exit(f"{directory} has no IR of {stage}")
    for path in paths:
        command = ["opt", "-S", "-passes=verify,instnamer,print<block-freq>", str(path)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            sys.exit(run.stderr)
        source = re.findall(r'source_filename = "(.*)"', run.stdout)[0]
        counts = parse_block_counts(run.stderr)
        for function in ir.Module(run.stdout).functions:
            for key, value in () if function.imported else collect_facts(function, counts, names):
                facts[f"{strip_llvm_suffix(function.name)} {key}"].append(value)
                facts[f"{source}/{strip_llvm_suffix(function.name)} {key}"].append(value)
    return {key: " | ".join(values) for key, values in facts.items()}


def word_matches(actual: str, expected: str) -> bool:
    actual_parts = re.fullmatch(r"(.*=)?(\d+)(%?)", actual)
    expected_parts = re.fullmatch(r"(.*=)?([<>]?)(\d+)(%?)", expected)
    if (
        not actual_parts
        or not expected_parts
        or (actual_parts[1], actual_parts[3]) != (expected_parts[1], expected_parts[4])
    ):
        return actual == expected
    number, expected_number = int(actual_parts[2]), int(expected_parts[3])
    if expected_parts[2]:
        return number < expected_number if expected_parts[2] == "<" else number > expected_number
    return abs(number - expected_number) <= (
        2 if expected_parts[4] else 0.04 * expected_number * (expected_number > 20)
    )


def value_matches(actual: str, expected: str) -> bool:
    actual_parts, expected_parts = actual.split(), expected.split()
    return len(actual_parts) == len(expected_parts) and all(
        map(word_matches, actual_parts, expected_parts)
    )


def main() -> int:
    text = sys.stdin.read()
    names = {ir.compute_guid(name): name for name in re.findall(r"[\w.]+", text)}
    stages: dict[str, dict[str, str]] = {}
    selected_stages: list[str] = []
    failure_count = 0
    for line in filter(None, (line.split("#")[0].strip() for line in text.splitlines())):
        if line.startswith("["):
            selected_stages = line.strip("[]").split()
            continue
        key, expected = line.rsplit(": ", 1)
        for stage in selected_stages or sys.exit("no stage is selected"):
            if stage not in stages:
                stages[stage] = read_stage(Path(sys.argv[1]), stage, names)
            function_name = key.split()[0]
            actual = stages[stage].get(
                key, "-" if f"{function_name} entry" in stages[stage] else "gone"
            )
            if not value_matches(actual, expected):
                failure_count += 1
                print(f"[{stage}] {key}: {actual}, expected {expected}", file=sys.stderr)
    return failure_count > 0


if __name__ == "__main__":
    sys.exit(main())
