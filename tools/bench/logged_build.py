"""Finds the modules of a program, by logging the compiler commands of its own build system."""
import os
import shlex
from collections.abc import Callable
from pathlib import Path

from process import HOME, recreate_directory, run

Unit = tuple[Path, list[str]]  # directory, compiler arguments without -c and -o
Build = Callable[[Path, Path], None]  # builds at -O0, given an empty directory and the compiler

DROPPED_ARGUMENTS = ("-c", "-O0", "-fPIC", "-fcf-protection")


def log_build_commands(root: Path, build: Build) -> list[list[str]]:
    """The directory and arguments of each compiler command."""
    log, compiler = root / "commands.log", root / "cc"
    if not (root / "done").exists():
        recreate_directory(root)
        compiler.write_text(
            f'#!/bin/bash\necho "${{PWD@Q}} ${{*@Q}}" >>{shlex.quote(str(log))}\n'
            'exec clang-22 "$@"\n'
        )
        compiler.chmod(0o755)
        build(recreate_directory(root / "build"), compiler)
        (root / "done").touch()
    return [shlex.split(line) for line in log.read_text().splitlines() if "conftest" not in line]


def split_output(arguments: list[str]) -> tuple[str, list[str]]:
    """Returns a command's output file and its other arguments."""
    if "-o" not in arguments:
        return Path(arguments[-1]).stem + ".o", arguments
    index = arguments.index("-o")
    return arguments[index + 1], arguments[:index] + arguments[index + 2 :]


def list_linked_objects(cwd: Path, link: list[str]) -> list[Path]:
    """Leaves out the archive members that the link does not need."""
    inputs = [argument for argument in link if argument.endswith((".o", ".a"))]
    objects = []
    for member in run(["ld.lld-22", "-r", "--trace", "-o", os.devnull, *inputs], cwd).split():
        archive, _, name = member.decode().rstrip(")").partition("(")
        path = (cwd / archive).resolve()
        objects.append(Path(str(path.parent).removesuffix("/.libs"), name) if name else path)
    return list(dict.fromkeys(objects))


def list_units(package: str, build: Build, program: str) -> list[Unit]:
    """`program` is a path in the build directory."""
    root = HOME / package
    program_path = root / "build" / program
    compiles, link = {}, []
    for cwd, *command in log_build_commands(root, build):
        output, arguments = split_output(command)
        if "-c" in arguments:
            kept_arguments = [word for word in arguments if word not in DROPPED_ARGUMENTS]
            compiles[Path(cwd, output)] = (Path(cwd), kept_arguments)
        elif Path(cwd, output) == program_path:
            link = arguments
    return [compiles[path] for path in list_linked_objects(program_path.parent, link)]
