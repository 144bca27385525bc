"""Builds with profiles that are random, or wrong on purpose. None may break a build or a program.

Each distortion starts from the real profile, so that its names and keys reach real code.
"""
import copy
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import profiles
from annotators import Flags, get_sample_flags
from builds import Bench
from process import BenchError
from table import Figures, Rows

MAX_COUNT = 2**64 - 1
HOT = 1_000_000
GROWTH_LIMIT = 2
MAX_ADDED_CONTEXTS = 50_000  # inlined contexts that one distortion may add


@dataclass
class Record:
    key: str
    count: int
    targets: dict[str, int]


@dataclass
class Context:
    """A function's samples, on its own or inlined at `key`."""

    name: str
    total: int
    key: str = ""
    head: int = 0
    records: list[Record] = field(default_factory=list)
    inlined: list["Context"] = field(default_factory=list)
    metadata: list[str] = field(default_factory=list)


def parse_profile(text: str) -> list[Context]:
    functions: list[Context] = []
    stack: list[Context] = []
    for line in text.splitlines():
        del stack[len(line) - len(line.lstrip()) :]
        key, *words = line.split()
        if not stack:
            name, total, head = key.rsplit(":", 2)
            stack.append(Context(name, int(total), head=int(head)))
            functions.append(stack[0])
        elif key.startswith("!"):
            stack[-1].metadata.append(line.strip())
        elif words[0].isdigit():
            targets = {name: int(n) for name, n in (word.rsplit(":", 1) for word in words[1:])}
            stack[-1].records.append(Record(key[:-1], int(words[0]), targets))
        else:
            name, total = words[0].rsplit(":", 1)
            stack.append(Context(name, int(total), key[:-1]))
            stack[-2].inlined.append(stack[-1])
    return functions


def format_context(context: Context, depth: int = 0) -> Iterator[str]:
    indent = " " * (depth + 1)
    yield (
        f"{indent[1:]}{context.key}: {context.name}:{context.total}"
        if depth
        else f"{context.name}:{context.total}:{context.head}"
    )
    for record in context.records:
        targets = "".join(f" {name}:{n}" for name, n in record.targets.items())
        yield f"{indent}{record.key}: {record.count}{targets}"
    for inner in context.inlined:
        yield from format_context(inner, depth + 1)
    yield from (indent + line for line in context.metadata)


def walk_contexts(contexts: list[Context]) -> Iterator[Context]:
    for context in contexts:
        yield context
        yield from walk_contexts(context.inlined)


def map_counts(functions: list[Context], change: Callable[[int], int]) -> None:
    for context in walk_contexts(functions):
        context.total, context.head = change(context.total), change(context.head)
        for record in context.records:
            record.count = change(record.count)
            record.targets = {name: change(n) for name, n in record.targets.items()}


def randomize_counts(functions: list[Context], rng: random.Random) -> None:
    map_counts(functions, lambda _: rng.getrandbits(rng.randrange(40)))


def set_extreme_counts(functions: list[Context], rng: random.Random) -> None:
    map_counts(functions, lambda _: rng.choice([0, 1, 2**32, 2**63, MAX_COUNT]))


def invert_counts(functions: list[Context], _: random.Random) -> None:
    map_counts(functions, lambda count: HOT // (count + 1))


def shuffle_locations(functions: list[Context], rng: random.Random) -> None:
    for context in walk_contexts(functions):
        entries: list[Record | Context] = [*context.records, *context.inlined]
        for entry, key in zip(entries, rng.sample([p.key for p in entries], len(entries))):
            entry.key = key


def shuffle_names(functions: list[Context], rng: random.Random) -> None:
    names = sorted({context.name for context in walk_contexts(functions)})
    renamed = dict(zip(names, rng.sample(names, len(names))))
    for context in walk_contexts(functions):
        context.name = renamed[context.name]
        for record in context.records:
            record.targets = {renamed.get(name, name): n for name, n in record.targets.items()}


def add_wrong_targets(functions: list[Context], rng: random.Random) -> None:
    """Every call also goes, mostly, to functions of any signature."""
    for context in walk_contexts(functions):
        for record in (record for record in context.records if record.targets):
            record.targets |= {rng.choice(functions).name: HOT >> n for n in range(4)}
            record.count = sum(record.targets.values())


def inline_all_calls(functions: list[Context], rng: random.Random) -> None:
    """Everything is hot and every call was inlined, level after level, recursion included."""
    map_counts(functions, lambda _: HOT)
    bodies = {function.name: copy.deepcopy(function) for function in functions}
    level, budget = list(walk_contexts(functions)), MAX_ADDED_CONTEXTS
    for _ in range(12):
        calls = [
            (context, record.key, name)
            for context in level
            for record in context.records
            for name in record.targets
            if name in bodies
        ]
        level = []
        for context, key, name in rng.sample(calls, len(calls)):
            if budget > 0:
                context.inlined.append(copy.deepcopy(bodies[name]))
                context.inlined[-1].key = key
                added = list(walk_contexts(context.inlined[-1:]))
                level += added
                budget -= len(added)


DISTORTIONS: dict[str, Callable[[list[Context], random.Random], None]] = {
    "random-counts": randomize_counts,
    "extreme-counts": set_extreme_counts,
    "inverted": invert_counts,
    "shuffled-keys": shuffle_locations,
    "shuffled-names": shuffle_names,
    "wrong-targets": add_wrong_targets,
    "all-inlined": inline_all_calls,
}


def build_with_distortion(bench: Bench, annotator: str, name: str, seed: int) -> Figures:
    """The distortion "true" changes nothing. The profile stays, to reproduce a failure with."""
    functions = parse_profile(profiles.convert_to_text(bench.get_profile("sparse")))
    if name != "true":
        DISTORTIONS[name](functions, random.Random(seed))
    profile = bench.home / f"hostile-{name}-{seed}.txt"
    profile.write_text(
        "".join(f"{line}\n" for function in functions for line in format_context(function))
    )
    flags = get_sample_flags(annotator, profile)
    verified = Flags((*flags.compile, "-fverify-intermediate-code"), flags.link)  # lld always does
    return bench.build_and_check(bench.home / f"hostile-{annotator}", "current", verified)


def measure_distortions(
    bench: Bench, annotator: str, names: Sequence[str], seed: int
) -> tuple[Rows, list[str]]:
    """Returns each build's figures beside those with the true profile, and what went wrong."""
    reference = build_with_distortion(bench, annotator, "true", seed)
    rows, failures = {"true": reference}, []
    for name in names:
        try:
            figures = build_with_distortion(bench, annotator, name, seed)
        except BenchError as failure:
            rows[name] = {}
            failures.append(f"{bench.name}, {name}: {failure}")
            continue
        ratios = {
            "time_ratio": figures["build_s"] / reference["build_s"],
            "size_ratio": figures["text_kb"] / reference["text_kb"],
        }
        rows[name] = figures | ratios
        failures += [
            f"{bench.name}, {name}: {figure} is {ratio:.2f}"
            for figure, ratio in ratios.items()
            if ratio > GROWTH_LIMIT
        ]
    return rows, failures
