"""The programs whose modules come from their own build systems: objdump, Perl and CPython."""
import shutil
from pathlib import Path

import debian
from logged_build import Unit, list_units
from process import JOBS, run

BINUTILS_ARCHIVE = Path("/usr/src/binutils/binutils-2.40.tar.xz")
BINUTILS_DISABLED_PARTS = "nls werror gprofng gprof libctf gold ld plugins".split()

# Extension modules that are linked into CPython, as lines of Modules/Setup.
PYTHON_MODULES = """*static*
_bisect _bisectmodule.c
_datetime _datetimemodule.c
_heapq _heapqmodule.c
_json _json.c
_pickle _pickle.c
_struct _struct.c
math mathmodule.c
"""


def build_binutils(directory: Path, compiler: Path) -> None:
    run(["tar", "xf", BINUTILS_ARCHIVE], directory.parent)
    options = [f"CC={compiler}", "CFLAGS=-O0 -w", "--with-system-zlib"]
    options += [f"--without-{library}" for library in ("zstd", "debuginfod", "msgpack")]
    options += [f"--disable-{part}" for part in BINUTILS_DISABLED_PARTS]
    run(["../binutils-2.40/configure", *options], directory)
    run(["make", f"-j{JOBS}", "all-binutils", "MAKEINFO=true"], directory)


def build_perl(directory: Path, compiler: Path) -> None:
    """miniperl is the whole interpreter, without extensions. Its hash seed is made constant."""
    shutil.copytree(debian.fetch_source_package("perl"), directory, dirs_exist_ok=True)
    flags = "-w -DNO_HASH_SEED -DPERL_HASH_RANDOMIZE_DISABLED"
    options = [f"-Dcc={compiler}", "-Doptimize=-O0", f"-Accflags={flags}", "-Uusedl"]
    run(["sh", "Configure", "-des", *options], directory)
    run(["make", f"-j{JOBS}", "miniperl"], directory)


def build_python(directory: Path, compiler: Path) -> None:
    top = debian.fetch_source_package("python3.11")
    run([top / "configure", f"CC={compiler}", "OPT=-O0 -w -DNDEBUG -fwrapv"], directory)
    (directory / "Modules/Setup.local").write_text(PYTHON_MODULES)
    for target in "Makefile", "python":
        run(["make", f"-j{JOBS}", target], directory)


def list_objdump_units() -> list[Unit]:
    return list_units("binutils", build_binutils, "binutils/objdump")


def list_perl_units() -> list[Unit]:
    return list_units("perl", build_perl, "miniperl")


def list_python_units(main_source: Path) -> list[Unit]:
    """`main_source` replaces the interpreter's main(), and takes its compiler arguments."""
    return [
        (cwd, [str(main_source) if a.endswith("Programs/python.c") else a for a in arguments])
        for cwd, arguments in list_units("python", build_python, "python")
    ]
