"""Finds the distinct pairs of a module and a profile in the RUN lines of LLVM's tests."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    test: str
    module: str
    profile: str
    remapping: str
    probes: bool  # the module has yet to get its pseudo-probes
    accurate: bool
    flow_sensitive: bool


def parse_commands(test: Path, temporary: Path) -> Iterator[list[str]]:
    """The first command of each RUN line, without a leading `not`."""
    lines = "\n".join(re.findall(r"^;+ *RUN: *(.*)", test.read_text(), re.M))
    for line in lines.replace("\\\n", " ").splitlines():
        line = line.split("|")[0].removeprefix("not ")
        for substitution, path in (
            ("%s", test),
            ("%S", test.parent),
            ("%p", test.parent),
            ("%t", temporary),
        ):
            line = line.replace(substitution, shlex.quote(str(path)))
        yield shlex.split(line)


def get_option(arguments: list[str], pattern: str) -> str:
    """An option's value; "true" if it has none, and empty if it is absent."""
    matches = [
        m for argument in arguments if (m := re.fullmatch(rf"--?(?:{pattern})(?:=(.*))?", argument))
    ]
    return (matches[-1][1] or "true") if matches else ""


def find_cases(test: Path, temporary_directory: Path) -> Iterator[Case]:
    """Converted profiles go into `temporary_directory`, and last until the next case."""
    seen: set[Case] = set()
    for arguments in parse_commands(test, temporary_directory / test.stem):
        if arguments[:2] == ["llvm-profdata", "merge"]:
            subprocess.run(arguments, check=True, capture_output=True)
            seen = {case for case in seen if not case.profile.startswith(str(temporary_directory))}
        profile = get_option(arguments, "sample-profile-file|profile-file")
        if arguments[0] != "opt" or not profile:
            continue
        case = Case(
            test.stem,
            next(
                (argument.lstrip("<") for argument in arguments if argument.endswith(".ll")),
                str(test),
            ),
            profile,
            get_option(arguments, "sample-profile-remapping-file"),
            "pseudo-probe," in get_option(arguments, "passes"),
            bool(get_option(arguments, "profile-sample-accurate")),
            bool(get_option(arguments, "profile-isfs")),
        )
        if case not in seen:
            seen.add(case)
            yield case
