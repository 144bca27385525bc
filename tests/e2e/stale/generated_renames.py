"""Builds seeded C++ programs with a profile of their previous release, and checks each match.

All functions have the same code, so only names can tell a function from its overloads, from other
instances of its template, and from its copy in a second version of the library."""
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BODY = "{\n if (flag)\n  a();\n else\n  b();\n}\n"
BASE_SAMPLES = 100_000
PARAMETERS = ["Key", "Key *", "Value", "Value *", "Box<Key>", "Box<Value> *", "Box<int>", "long"]
FUNCTION_COUNT = 40


class Release(NamedTuple):
    inline_namespace: str = ""
    attribute: str = ""
    value_type: str = "struct Value {};"


class Scenario(NamedTuple):
    old: Release
    new: Release
    remapping: str = ""  # the lines that the report prints
    keeps_old: bool = False  # the program also links the old release, which is the one that ran


MOVED_TYPE = "namespace detail { struct Variant {}; } using Value = detail::Variant;"
SCENARIOS = {
    "changed namespace": Scenario(Release("v9"), Release("v10"), "name N3lib2v9E N3lib3v10E"),
    "added namespace": Scenario(Release(), Release("abi_v3"), "name 3lib N3lib6abi_v3E"),
    "removed namespace": Scenario(Release("__1"), Release(), "name N3lib3__1E 3lib"),
    "ABI tag": Scenario(Release(), Release(attribute='[[gnu::abi_tag("v2")]]')),
    "moved type": Scenario(Release(), Release(value_type=MOVED_TYPE), "name 5Value 7Variant"),
    "two versions": Scenario(Release("v9"), Release("v10"), keeps_old=True),
    "with and without a version": Scenario(Release(), Release("v2"), keeps_old=True),
}


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def generate_signatures(generator: random.Random) -> list[tuple[str, str, str]]:
    """Each is a name, a template argument or nothing, and parameters."""
    signatures: set[tuple[str, str, str]] = set()
    while len(signatures) < FUNCTION_COUNT:
        name = generator.choice(["get", "put", "scan"])
        argument = generator.choice(["", "", *PARAMETERS])
        parameters = generator.choices(PARAMETERS, k=generator.randint(1, 3))
        signatures.add((name, argument, ", ".join(parameters)))
    return sorted(signatures)


def generate_source(release: Release, signatures: list[tuple[str, str, str]]) -> str:
    """Line N of `drive` calls the function of signature N."""
    scope = f"inline namespace {release.inline_namespace}" if release.inline_namespace else ""
    text = 'extern "C" void a(), b();\nextern int flag;\nnamespace lib {\n'
    text += f"""{scope or 'extern "C++"'} {{\nstruct Key {{}};\n{release.value_type}\n"""
    text += "template <class> struct Box {};\n"
    attributes = f"[[gnu::noinline]] {release.attribute}"
    for name, is_template, parameters in sorted({(n, bool(a), p) for n, a, p in signatures}):
        prefix = "template <class> " if is_template else ""
        text += f"{prefix}{attributes} void {name}{'_as' * is_template}({parameters}) {BODY}"
    calls = ""
    for name, argument, parameters in signatures:
        function = f"{name}_as<{argument}>" if argument else name
        text += f"template void {function}({parameters});\n" if argument else ""
        arguments = ", ".join(f"({parameter}){{}}" for parameter in parameters.split(", "))
        calls += f" {function}({arguments});\n"
    return text + "void drive() {\n" + calls + "}\n} }\n"


def list_called_symbols(source: Path) -> list[str]:
    """`drive` and then the functions, in the order of their signatures."""
    ir = run("clang++", "-w", "-S", "-emit-llvm", "-o", "-", str(source))
    return re.findall(r"define .*@(\w*drive\w*)", ir) + re.findall(r"call void @(_Z\w+)", ir)


def format_record(symbol: str, index: int) -> str:
    """Its samples add up to BASE_SAMPLES + index, which identifies it in the report."""
    half = BASE_SAMPLES // 2
    return f"{symbol}:{2 * half}:{half}\n 1: {half + index}\n 2: {half} a:{half}\n 4: 0\n"


def write_profile(path: Path, symbols: list[str], hot_indexes: set[int]) -> None:
    """The second half of the functions have no sampled call site, so only a rule finds them."""
    text = f"{symbols[0]}:90000:1000\n"
    for index in range(1, FUNCTION_COUNT // 2):
        text += f" {index}: 1000 {symbols[index]}:1000\n" if index in hot_indexes else ""
    path.write_text(text + "".join(format_record(symbols[i], i) for i in sorted(hot_indexes)))


def build_library(directory: Path, sources: list[Path]) -> tuple[dict[int, str], str]:
    """Returns the symbol that uses each record, by its index, and the rules' remapping lines."""
    summaries = ["--summaries", str(directory / "summaries")]
    run(
        *("thinprof", "cc", "--profile", str(directory / "profile"), *summaries, "--", "clang++"),
        *("-w", "-O1", "-flto=thin", "-fuse-ld=lld", "-fPIC", "-shared", *map(str, sources)),
        *("-o", str(directory / "library.so")),
    )
    report = json.loads(run("thinprof", "report", *summaries, "--json", "--top", "all"))
    if report["claimed_twice"]:
        sys.exit(f"{directory}: records are used twice: {report['claimed_twice']}")
    used_rows = (row for row in report["functions"] if row["used"] and "drive" not in row["symbol"])
    remapping = "\n".join(
        rule["remapping"] for rule in report["rename_rules"] if "remapping" in rule
    )
    return {row["samples"] - BASE_SAMPLES: row["symbol"] for row in used_rows}, remapping


def check_scenario(name: str, scenario: Scenario, seed: int) -> None:
    generator, directory = random.Random(seed), Path(f"generated-{seed}")
    directory.mkdir()
    signatures = generate_signatures(generator)
    old, new = directory / "old.cpp", directory / "new.cpp"
    old.write_text(generate_source(scenario.old, signatures))
    new.write_text(generate_source(scenario.new, signatures))
    old_symbols, new_symbols = list_called_symbols(old), list_called_symbols(new)
    hot_indexes = set(generator.sample(range(1, FUNCTION_COUNT + 1), FUNCTION_COUNT // 2))
    write_profile(directory / "profile", old_symbols, hot_indexes)
    owners, remapping = build_library(directory, [new, old] if scenario.keeps_old else [new])
    expected_symbols = old_symbols if scenario.keeps_old else new_symbols
    expected = {index: expected_symbols[index] for index in hot_indexes}
    if owners != expected:
        sys.exit(f"{name}, seed {seed}: {sorted(owners.items() ^ expected.items())}")
    if remapping != scenario.remapping:
        sys.exit(f"{name}, seed {seed}: expected {scenario.remapping!r}, got {remapping!r}")


if __name__ == "__main__":
    round_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    for number, item in enumerate(list(SCENARIOS.items()) * round_count):
        check_scenario(*item, seed=number)
