"""Real programs to optimise. Each is reduced to preprocessed sources, so any flags can build it."""
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import debian
import large_programs
from logged_build import Unit
from process import HERE, HOME, Argument, create_directory_atomically, run

PROGRAMS = HERE / "programs"
LIB = Path("/usr/lib/x86_64-linux-gnu")
GCC_ARCHIVE = Path("/usr/src/gcc-11/gcc-11.3.0-dfsg.tar.xz")


@dataclass
class Workload:
    units: Callable[[], list[Unit]]
    train: list[Argument]  # arguments of the profiled run
    test: list[Argument]  # arguments of the judged run: other input, same kind of work
    libs: tuple[str, ...] = ()
    older: Callable[[], list[Unit]] | None = None  # an earlier release, for stale profiles
    role: Literal["tuning", "held out", "stale only"] = "tuning"
    compile_options: tuple[str, ...] = ()  # for the preprocessed sources, such as -std=
    short_test: list[Argument] | None = None  # a shorter judged run, for callgrind
    shifted: list[Argument] | None = None  # for a `test` that differs from `train` only by noise
    is_large: bool = False  # several megabytes of code

    def get_shifted_arguments(self) -> list[Argument]:
        return self.shifted or self.test


def make_units(sources: Iterable[Path], *options: str) -> list[Unit]:
    return [(HOME, [*options, str(source)]) for source in sorted(sources)]


def list_duktape_units() -> list[Unit]:
    top = Path("/usr/share/duktape")
    return make_units([top / "duktape.c", PROGRAMS / "duktape_main.c"], f"-I{top}")


def fetch_conda_headers(package: str, version: str) -> Path:
    prefix = HOME / f"{package}-{version}"
    if not prefix.exists():
        options = ["-qy", "--no-deps", "-c", "conda-forge"]
        run(["micromamba", "create", *options, "-p", prefix, f"{package}={version}"])
    return prefix / "include"


def list_json_units(version: str) -> list[Unit]:
    headers = fetch_conda_headers("nlohmann_json", version)
    return make_units(PROGRAMS.glob("json_*.cpp"), "-DNDEBUG", f"-I{headers}")


def list_fmt_units(version: str) -> list[Unit]:
    headers = fetch_conda_headers("fmt", version)
    return make_units(PROGRAMS.glob("fmt_*.cpp"), "-DNDEBUG", "-DFMT_HEADER_ONLY", f"-I{headers}")


def list_lua_units() -> list[Unit]:
    """Lua seeds its hashes and its sort from the clock, unless told otherwise."""
    sources = (debian.fetch_source_package("lua5.4") / "src").glob("*.c")
    return make_units(
        (source for source in sources if source.name != "luac.c"),
        "-DLUA_USE_POSIX",
        "-Dluai_makeseed(L)=0",
        "-Dl_randomizePivot()=0",
    )


def list_box2d_units() -> list[Unit]:
    top = debian.fetch_source_package("box2d")
    return make_units(
        [*top.glob("src/*/*.cpp"), PROGRAMS / "box2d_main.cpp"],
        "-DNDEBUG",
        f"-I{top}/include",
        f"-I{top}/src",
    )


def list_cmark_units() -> list[Unit]:
    top = debian.fetch_source_package("cmark")
    run(["cmake", "-S", top, "-B", top / "build", "-DCMARK_TESTS=OFF"], env={"CC": "clang-22"})
    library = [source for source in top.glob("src/*.c") if source.name != "main.c"]
    return make_units(
        [*library, PROGRAMS / "cmark_main.c"],
        "-DNDEBUG",
        "-DCMARK_STATIC_DEFINE",
        f"-I{top}/src",
        f"-I{top}/build/src",
    )


def list_flac_units() -> list[Unit]:
    """libFLAC without its intrinsics, so that the compiler vectorises the loops."""
    top = debian.fetch_source_package("flac")
    modules = """bitmath bitreader bitwriter cpu crc fixed format lpc md5 memory stream_decoder
        stream_encoder stream_encoder_framing window"""
    return make_units(
        [
            *(top / f"src/libFLAC/{module}.c" for module in modules.split()),
            PROGRAMS / "flac_main.c",
        ],
        *(
            f"-D{name}"
            for name in ("NDEBUG", "FLAC__NO_ASM", "FLAC__HAS_OGG=0", 'PACKAGE_VERSION=""')
        ),
        *(f"-DHAVE_{name}" for name in ("LROUND", "STDINT_H", "BSWAP16", "BSWAP32")),
        f"-I{top}/include",
        f"-I{top}/src/libFLAC/include",
    )


def list_jpeg_units() -> list[Unit]:
    """libjpeg-turbo without its assembly."""
    top = debian.fetch_source_package("libjpeg-turbo")
    options = ["-DWITH_SIMD=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    options += ["-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]
    run(["cmake", "-S", top, "-B", top / "build", *options], env={"CC": "clang-22"})
    commands = json.loads((top / "build/compile_commands.json").read_text())
    targets = re.compile(r"/(jpeg-static|simd)\.dir/")  # the second has stubs for the assembly
    library = [Path(c["file"]) for c in commands if targets.search(c["command"])]
    return make_units(
        [*library, PROGRAMS / "jpeg_main.c"], "-DNDEBUG", f"-I{top}", f"-I{top}/build"
    )


def write_mangled_names() -> None:
    """Every other C++ symbol of LLVM's library to train on, and the rest to test."""
    if (HOME / "names").exists():
        return
    library = Path(run(["llvm-config-22", "--libfiles"]).decode().split()[0])
    symbols = run(["llvm-nm-22", "-D", "--defined-only", "--format=just-symbols", library])
    names = [name.partition(b"@")[0] + b"\n" for name in symbols.split() if name.startswith(b"_Z")]
    with create_directory_atomically(HOME / "names") as temporary:
        (temporary / "train").write_bytes(b"".join(names[0::2]))
        (temporary / "test").write_bytes(b"".join(names[1::2]))


def list_demangle_units(archive: Path) -> list[Unit]:
    write_mangled_names()
    top = debian.extract_libiberty(archive)
    modules = "cp-demangle cplus-dem d-demangle rust-demangle safe-ctype xexit xmalloc xstrdup"
    sources = [top / f"libiberty/{module}.c" for module in modules.split()]
    headers = (f"-DHAVE_{name}_H" for name in ("STDLIB", "STRING", "LIMITS", "ALLOCA", "UNISTD"))
    return make_units([*sources, PROGRAMS / "demangle_main.c"], f"-I{top}/include", *headers)


SPECIFICATION = HOME / "packages/cmark/test/spec.txt"
PYTHON_SCRIPT = [HOME / "packages/python3.11/Lib", PROGRAMS / "mix.py"]
WORKLOADS = {
    "objdump": Workload(
        large_programs.list_objdump_units,
        libs=("-lz",),
        train=["-drC", LIB / "libstdc++.so.6"],
        test=["-drC", LIB / "libz3.so.4", "--stop-address=0x400000"],
    ),
    "duktape": Workload(
        list_duktape_units,
        libs=("-lm",),
        train=[PROGRAMS / "mix.js", "7", "12"],
        test=[PROGRAMS / "mix.js", "1234", "40"],
        short_test=[PROGRAMS / "mix.js", "1234", "4"],
    ),
    "json": Workload(
        partial(list_json_units, "3.10.5"),
        older=partial(list_json_units, "3.9.1"),
        train=["1", "30"],
        test=["500", "120"],
        short_test=["500", "10"],
    ),
    "lua": Workload(
        list_lua_units,
        libs=("-lm",),
        train=[PROGRAMS / "mix.lua", "7", "60"],
        test=[PROGRAMS / "mix.lua", "1234", "600"],
        short_test=[PROGRAMS / "mix.lua", "1234", "20"],
    ),
    "box2d": Workload(
        list_box2d_units, train=["7", "2"], test=["1234", "14"], short_test=["1234", "1"]
    ),
    "flac": Workload(
        list_flac_units,
        libs=("-lm",),
        train=["7", "6"],
        test=["1234", "60"],
        short_test=["1234", "6"],
    ),
    "perl": Workload(
        large_programs.list_perl_units,
        is_large=True,
        libs=("-lm", "-lcrypt"),
        compile_options=("-fwrapv", "-fno-strict-aliasing"),
        train=[PROGRAMS / "mix.pl", "7", "80"],
        test=[PROGRAMS / "mix.pl", "1234", "400"],
        short_test=[PROGRAMS / "mix.pl", "1234", "20"],
        shifted=[PROGRAMS / "mix.pl", "1234", "8", "2000"],
    ),
    "python": Workload(
        partial(large_programs.list_python_units, PROGRAMS / "python_main.c"),
        role="held out",
        is_large=True,
        libs=("-lm",),
        compile_options=("-fwrapv",),
        train=[*PYTHON_SCRIPT, "7", "60"],
        test=[*PYTHON_SCRIPT, "1234", "250"],
        short_test=[*PYTHON_SCRIPT, "1234", "20"],
    ),
    "jpeg": Workload(
        list_jpeg_units,
        role="held out",
        train=["7", "3"],
        test=["1234", "20"],
        short_test=["1234", "2"],
    ),
    "cmark": Workload(
        list_cmark_units,
        role="held out",
        train=[SPECIFICATION, "0", "48"],
        test=[SPECIFICATION, "1", "600"],
        short_test=[SPECIFICATION, "1", "10"],
    ),
    "demangle": Workload(
        partial(list_demangle_units, large_programs.BINUTILS_ARCHIVE),
        role="stale only",
        older=partial(list_demangle_units, GCC_ARCHIVE),
        train=[HOME / "names/train", "1"],
        test=[HOME / "names/test", "20"],
    ),
    # Each major release has its own inline namespace.
    "fmt": Workload(
        partial(list_fmt_units, "12.0.0"),
        role="stale only",
        older=partial(list_fmt_units, "11.2.0"),
        train=["7", "20000"],
        test=["1234", "100000"],
    ),
    # Since 3.11, each release has its own inline namespace.
    "json-abi": Workload(
        partial(list_json_units, "3.12.0"),
        role="stale only",
        older=partial(list_json_units, "3.11.3"),
        train=["1", "30"],
        test=["500", "120"],
    ),
}
