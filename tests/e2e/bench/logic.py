"""Checks the benchmark's arithmetic and its handling of profiles, on small cases."""
import random
import sys
from collections import Counter
from pathlib import Path

import hostile
import machine_counts
import profiles
import summary
import timing
from score import (
    BLOCK,
    FIRST_EDGE,
    NEXT_EDGE,
    Record,
    find_branch_errors,
    find_count_errors,
    get_error_percent,
)

# Estimated 50:50 but ran 90:10, then estimated correctly: 40 of 200 executions are errors.
assert (
    get_error_percent(
        find_branch_errors(
            [
                Record(90, FIRST_EDGE, 0.5, 1),
                Record(10, NEXT_EDGE, 0.5, 1),
                Record(100, FIRST_EDGE, 1, 2),
                Record(0, NEXT_EDGE, 0, 2),
            ]
        )
    )
    == 20
)

# The scale is 10, so only the last block is wrong, by half.
assert (
    get_error_percent(find_count_errors([Record(80, BLOCK, 800, 1), Record(20, BLOCK, 100, 2)]))
    == 10
)

rows = {
    "llvm": {"branch_error": 8.0, "speedup": 1.0},
    "llvm-classic": {"branch_error": 4.0, "speedup": 1.5},
    "llvm-profi": {"branch_error": 6.0, "speedup": 2.0},
    "thinprof": {"branch_error": 2.0, "speedup": 3.0},
}
assert summary.divide_by_best(rows, "thinprof", summary.STOCK) == {
    "branch_error": 0.5,
    "speedup": 1.5,
}

# Twice and eight times as fast is four times, however slow the machine was in either round.
assert round(timing.compute_speedup([1, 10], [2, 80])["speedup"], 9) == 4
assert timing.compute_speedup([1, 10], [2, 20]) == {"run_s": 5.5, "speedup": 2, "noise": 0}

# A call into another object is no edge, and a call's inclusive cost is no execution count.
assert profiles.parse_callgrind(
    "ob=/a/program\n0x10 5\ncalls=5 0x40\n0x10 900\ncob=/libc\ncalls=2 0x80\n0x14 70\n"
    "jcnd=3/5 0x30\n0x18\nob=/libc\n0x80 2\njump=2 0x90\n0x80\n",
    "program",
) == ({0x10: 5}, {(0x10, 0x40): 5}, {0x18: 3})

# Code outside .text has no object. It belongs to the program if its address does.
assert profiles.parse_callgrind(
    "ob=/a/program\ncob=???\ncalls=2 0x50\n0x10 9\nob=???\n0x50 2\njump=2 0x54\n0x50\n0x900 7\n",
    "program",
    addresses={0x10, 0x50},
) == ({0x50: 2}, {(0x10, 0x50): 2}, {0x50: 2})


def count_triangle_branches(skip_count: int) -> tuple[int, int]:
    """The taken and avoidable branches of 100 calls of `if (x) nop;`, with `nop` in line."""
    function = [
        machine_counts.Instruction(1, "je", "0x3"),
        machine_counts.Instruction(2, "nop", ""),
        machine_counts.Instruction(3, "retq", ""),
    ]
    executed = Counter({1: 100, 2: 100 - skip_count, 3: 100})
    counts = profiles.Counts(executed, Counter(), Counter({1: skip_count}))
    taken = machine_counts.count_taken_branches(function, counts)
    edges = list(machine_counts.list_edges(function, executed, taken))
    return taken.total(), machine_counts.count_avoidable_branches(edges)


# Out of line, the side block costs two taken branches for each execution.
assert count_triangle_branches(skip_count=90) == (90, 70)
assert count_triangle_branches(skip_count=60) == (60, 0)

original = Path(sys.argv[1]).read_text()
for name in "true", *hostile.DISTORTIONS:
    functions = hostile.parse_profile(original)
    if name != "true":
        hostile.DISTORTIONS[name](functions, random.Random(1))
    text = "".join(
        f"{line}\n" for function in functions for line in hostile.format_context(function)
    )
    assert (text == original) == (name == "true"), name
    Path(f"{name}.prof").write_text(text)
