"""Figures without noise: the instructions and taken branches that the final binary executes.

callgrind counts each instruction and jump, and the disassembly says what kind of jump it is. A
taken branch is avoidable if a greedy layout from those exact counts needs fewer."""
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from process import Command, run
from profiles import Counts, count_executions
from table import Figures

FUNCTION = re.compile(r"[0-9a-f]+ <.*>:$")
INSTRUCTION = re.compile(r" *([0-9a-f]+):\s+(?:notrack\s+)?(\w+)\s*(\S*)")


class Instruction(NamedTuple):
    address: int
    mnemonic: str
    operand: str


class Edge(NamedTuple):
    """A direct transfer of control from one instruction to another of the same function."""

    execution_count: int
    is_fall_through: bool
    source: int
    target: int


def disassemble_functions(binary: Path) -> list[list[Instruction]]:
    listing = run(["llvm-objdump-22", "-d", "--no-show-raw-insn", binary])
    functions: list[list[Instruction]] = []
    for line in listing.decode().splitlines():
        if FUNCTION.match(line):
            functions.append([])
        elif match := INSTRUCTION.match(line):
            functions[-1].append(Instruction(int(match[1], 16), match[2], match[3]))
    return functions


def count_taken_branches(instructions: list[Instruction], counts: Counts) -> Counter[int]:
    """By address. callgrind reports a jump to another function as a call."""
    transfers = counts.jumps.copy()
    for (site, _), call_count in counts.calls.items():
        transfers[site] += call_count
    return Counter(
        {
            address: (counts.executed if mnemonic.startswith("jmp") else transfers)[address]
            for address, mnemonic, _ in instructions
            if mnemonic.startswith("j")
        }
    )


def list_edges(
    function: list[Instruction], executed: Counter[int], taken: Counter[int]
) -> Iterator[Edge]:
    targets = {f"{instruction.address:#x}" for instruction in function[1:]}
    for (address, mnemonic, operand), following in zip(function, [*function[1:], None]):
        if not executed[address] or mnemonic.startswith(("ret", "rep")):
            continue
        if mnemonic.startswith("j") and operand in targets:
            yield Edge(taken[address], False, address, int(operand, 16))
        if following and not mnemonic.startswith("jmp"):
            yield Edge(executed[address] - taken[address], True, address, following.address)


def choose_fall_throughs(edges: list[Edge]) -> Iterator[Edge]:
    """Joins instructions into chains along the hottest edges, as Pettis and Hansen join blocks."""
    other_end: dict[int, int] = {}  # from a chain's first instruction to its last, and back
    sources, targets = set(), set()
    for edge in sorted(edges, reverse=True):
        first, last = (other_end.get(end, end) for end in (edge.source, edge.target))
        if edge.source in sources or edge.target in targets or first == edge.target:
            continue
        other_end[first], other_end[last] = last, first
        sources.add(edge.source)
        targets.add(edge.target)
        yield edge


def count_avoidable_branches(edges: list[Edge]) -> int:
    actual = sum(edge.execution_count for edge in edges if edge.is_fall_through)
    return max(0, sum(edge.execution_count for edge in choose_fall_throughs(edges)) - actual)


def measure_machine_counts(binary: Path, arguments: Command) -> Figures:
    """The PLT is counted, and shared libraries are not. Calls and returns are not branches, but
    tail calls are."""
    functions = disassemble_functions(binary)
    instructions = [instruction for function in functions for instruction in function]
    addresses = {instruction.address for instruction in instructions}
    counts = count_executions(binary, arguments, "jumps", collect_jumps=True, addresses=addresses)
    taken = count_taken_branches(instructions, counts)
    call_count = sum(
        counts.executed[i.address] for i in instructions if i.mnemonic.startswith("call")
    )
    avoidable_count = sum(
        count_avoidable_branches(list(list_edges(function, counts.executed, taken)))
        for function in functions
    )
    return {
        "instructions_m": counts.executed.total() / 1e6,
        "calls_m": call_count / 1e6,
        "taken_m": taken.total() / 1e6,
        "avoidable_percent": 100 * avoidable_count / taken.total(),
    }
