"""The differences between thinprof's annotation of a module and LLVM's."""

from collections import Counter
from collections.abc import Iterator

import ir

# A branch is hot from this many executions, and is biased from this share.
MIN_EXECUTIONS = 100
MIN_SHARE = 0.6
# Entry counts agree within this share of the larger, or this many executions.
RELATIVE_TOLERANCE = 0.2
ABSOLUTE_TOLERANCE = 20

SiteKey = tuple[tuple[str, ...], str, int]
# By function, aspect and position: what each side has, or nothing if they agree.
Differences = dict[tuple[str, str, SiteKey | None], str]


def index_sites(function: ir.Function) -> dict[SiteKey, ir.Site]:
    """Branches and indirect calls, under names that inlining and promotion do not change."""
    calls = {site.stack for site in function.sites if site.callee == "*"}
    seen: Counter[tuple[tuple[str, ...], str]] = Counter()
    sites = {}
    for site in function.sites:
        is_guard = not site.callee and site.stack and site.stack in calls
        if site.callee in ("", "*") and not is_guard:
            key = site.stack, site.callee if site.stack else site.block
            sites[(*key, seen[key])] = site
            seen[key] += 1
    return sites


def has_same_entry_count(actual: int | None, expected: int | None) -> bool:
    if actual is None or expected is None:
        return actual == expected
    return abs(actual - expected) <= max(
        ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * max(actual, expected)
    )


def is_biased(site: ir.Site) -> bool:
    total = sum(site.weights)
    return total >= MIN_EXECUTIONS and max(site.weights) >= MIN_SHARE * total


def has_same_direction(actual: ir.Site, expected: ir.Site) -> bool:
    heaviest = expected.weights.index(max(expected.weights))
    return bool(actual.weights) and actual.weights[heaviest] == max(actual.weights)


def has_same_targets(actual: ir.Site, expected: ir.Site) -> bool:
    """We list or have promoted each of LLVM's targets, and rank those that both list alike."""
    our_items = dict(actual.values)
    if any(target not in our_items for target, count in expected.values if count):
        return False
    both = [
        (n, our_items[g]) for g, n in expected.values if n and ir.PROMOTED not in (n, our_items[g])
    ]
    return all(a[0] == b[0] or a[1] >= b[1] for a, b in zip(both, both[1:]))


def compare_functions(
    actual: ir.Function, expected: ir.Function
) -> Iterator[tuple[str, SiteKey | None, bool, object, object]]:
    aspect = "entry"
    if expected.entry is None:
        aspect = "unknown"
    elif expected.entry in (1, 2) and actual.entry is not None:
        aspect = "headless"
    yield aspect, None, has_same_entry_count(
        actual.entry, expected.entry
    ), actual.entry, expected.entry
    our_items = index_sites(actual)
    for site_key, site in index_sites(expected).items():
        our_item = our_items.get(site_key)
        if our_item and not site.callee and is_biased(site):
            yield "branch", site_key, has_same_direction(
                our_item, site
            ), our_item.weights, site.weights
        elif our_item and site.values:
            yield "targets", site_key, has_same_targets(
                our_item, site
            ), our_item.values, site.values


def compare_modules(actual: ir.Module, expected: ir.Module) -> Differences:
    our_items = {function.name: function for function in actual.functions}
    return {
        (function.name, aspect, site_key): ""
        if same
        else f"thinprof has {our_item}, LLVM {their_item}"
        for function in expected.functions
        for aspect, site_key, same, our_item, their_item in compare_functions(
            our_items[function.name], function
        )
    }
