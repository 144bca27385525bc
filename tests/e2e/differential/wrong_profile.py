"""usage: wrong_profile.py SEED SOURCE... > PROFILE

Prints a text profile with random counts, call targets and inlined contexts for the functions of C
sources. It uses their real names and the lines of their calls, so that thinprof acts on it. A
function's header must be one unindented line, and its closing brace must be unindented too.
"""

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HEADER = re.compile(r"\w.*?(\w+) ?\([^()]*\)(?: \{)?")
INDIRECT_CALL = "(*pointer)("
COUNTS = [0, 1, 1000, 100_000, 100_000, 100_000, 300_000]
MAX_CONTEXT_DEPTH = 3

# The lines of each function, from its header on.
Functions = dict[str, list[str]]


def parse_functions(paths: list[str]) -> Functions:
    functions: Functions = {}
    for path in paths:
        lines = Path(path).read_text().splitlines()
        for start, line in enumerate(lines):
            if header := HEADER.fullmatch(line):
                functions[header[1]] = lines[start : lines.index("}", start)]
    return functions


def choose_callees(rng: random.Random, functions: Functions, line: str) -> list[str]:
    """An indirect call gets any functions, even undefined ones, that the sources name target_N."""
    if INDIRECT_CALL not in line:
        return [name for name in re.findall(r"(\w+)\(", line) if name in functions][:1]
    text = "\n".join(line for lines in functions.values() for line in lines)
    return rng.sample(sorted(set(re.findall(r"\btarget_\d+", text))), 3)


def generate_samples(
    rng: random.Random, functions: Functions, name: str, depth: int
) -> Iterator[str]:
    indent = " " * depth
    for offset, line in enumerate(functions[name][1:], 1):
        if ";" not in line:
            continue
        count = rng.choice(COUNTS)
        targets = ""
        for callee in choose_callees(rng, functions, line):
            count = max(COUNTS)
            if callee in functions and depth < MAX_CONTEXT_DEPTH and rng.random() < 0.6:
                yield f"{indent}{offset}: {callee}:{count}"
                yield from generate_samples(rng, functions, callee, depth + 1)
            else:
                targets += f" {callee}:{count // 3}"
        yield f"{indent}{offset}: {count}{targets}"


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    functions = parse_functions(sys.argv[2:])
    for name in functions:
        print(f"{name}:{max(COUNTS)}:{rng.choice(COUNTS)}")
        for line in generate_samples(rng, functions, name, 1):
            print(line)


if __name__ == "__main__":
    main()
