"""Runs random command lines through `thinprof cc`, cold and warm, and compares them with clang's.

usage: options.py OPTIONS.INC SEED CASE_COUNT
"""

import random
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

OPTION_ENTRY = re.compile(
    r"^OPTION\(\d+[^,]*, \d+ /\* (-\S*) \*/, (\w+), (\w+), (\w+), (\w+), (?:nullptr|\"[^\"]*\"), "
    r"[^,]*, ([^,]*), (\d+)",
    re.MULTILINE,
)
# Options of these groups, and their aliases, change which jobs the driver runs.
JOB_GROUPS = {"Action_Group", "M_Group", "O_Group", "Link_Group"}
JOB_OPTIONS = re.compile(r"lto|save_temps|integrated_as|profile_sample_use|^[ox]$|HASH")
# These select `thinprof backend`, or conflict with --profile. Other tests cover them.
EXCLUDED_IDS = {"fthinlto_index_EQ", "fprofile_sample_use_EQ", "fauto_profile_EQ"}
# A value that is named like a source file must not be taken for an input.
VALUES = ["extra.c", "2", "0", "thin", "c"]
TEMPLATES = [
    "-c f.c",
    "-c f.c -MD",
    "-c f.c -o out.o",
    "-c f.c main.c -MMD",
    "f.c main.c",
    "f.bco main.bco",
]
BASE_OPTIONS = ["-O2", "-flto=thin"]
# With these, the output shows the flags, which differ by design, or depends on time.
UNCOMPARABLE = re.compile(
    r"^-(-?v$|-verbose|###|MJ|gen-|-?[fg]record-|fembed-bitcode"
    r"|ftime-|fproc-stat|ccc-print|-?save-stats|time$)"
)
# `cc` runs these compiles unchanged, although they generate code.
NO_OBJECT = {"-S", "--assemble", "-emit-llvm"}
PAYLOAD_MAGIC = b"\x89TPparc"
PROFILE = Path("p.prof").absolute()
SOURCES = {
    "f.c": "int a(int), b(int);\nint f(int x) {\n"
    "  if (x)\n    return a(x);\n  return b(x) + 1;\n}\n",
    "main.c": "int f(int);\nint a(int x) { return x; }\nint b(int x) { return -x; }\n"
    "int main(int n, char **v) { return f(n); }\n",
    "extra.c": "\n",
}


@dataclass(frozen=True)
class Option:
    spelling: str
    kind: str
    value_count: int
    affects_jobs: bool


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes
    files: dict[str, bytes]


def read_options(path: Path) -> list[Option]:
    entries = OPTION_ENTRY.findall(path.read_text())
    job_ids = {
        entry[1] for entry in entries if entry[3] in JOB_GROUPS or JOB_OPTIONS.search(entry[1])
    }
    return [
        Option(spelling, kind, int(count), identifier in job_ids or alias in job_ids)
        for spelling, identifier, kind, _, alias, visibility, count in entries
        if "DefaultVis" in visibility
        and not kind.startswith("Remaining")
        and identifier not in EXCLUDED_IDS
    ]


def render_option(option: Option, generator: random.Random) -> list[str]:
    value = generator.choice(VALUES)
    joined, separate = [option.spelling + value], [option.spelling, value]
    return {
        "Flag": [option.spelling],
        "Separate": separate,
        "MultiArg": [option.spelling, *[value] * option.value_count],
        "JoinedOrSeparate": generator.choice([joined, separate]),
        "JoinedAndSeparate": [*joined, value],
    }.get(option.kind, joined)


def run_in_copy(command: list[str]) -> Result:
    """Runs `command` in a new copy of the inputs, always at the same path."""
    directory = Path("run")
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree("inputs", directory)
    process = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True)
    files = {str(path): path.read_bytes() for path in directory.rglob("*") if path.is_file()}
    stderr = re.sub(rb"-[0-9a-f]{6}\.", b"-TEMP.", process.stderr)
    return Result(process.returncode, process.stdout, stderr, files)


def get_flags(kind: str) -> list[str]:
    command = [
        "thinprof",
        "flags",
        "--lines",
        "--compiler",
        "clang",
        "--profile",
        str(PROFILE),
        kind,
    ]
    return subprocess.check_output(command, text=True).splitlines()


def list_driver_jobs(arguments: list[str]) -> str:
    return run_in_copy(["clang", "-###", *arguments]).stderr.decode()


def run_reference(arguments: list[str], flags: dict[str, list[str]]) -> tuple[Result, bool]:
    """The plain command's result, with the flags that apply, and whether prelink ran."""
    jobs = list_driver_jobs(["-fuse-ld=lld", *arguments])
    codegen_job = r'"-cc1" .*"-(emit-llvm-bc|emit-obj|S)" '
    annotates = bool(re.search(codegen_job + r'.*"-(flto=\w+|O[^0"][^"]*)"', jobs))
    annotates &= not NO_OBJECT.intersection(arguments)
    links = bool(re.search(r'^ "[^"]*(ld\.lld|linker-wrapper)"', jobs, re.MULTILINE))
    added = (flags["compile"] if annotates else []) + (
        ["-fuse-ld=lld", *flags["link"]] if links else []
    )
    return run_in_copy(["clang", *added, *arguments]), annotates


def remove_prerequisites(contents: bytes) -> bytes:
    """Removes the profile and the plugin from a dependency file."""
    path = rb"\S*(p\.prof|thinprof-llvm\d+\.so)"
    return re.sub(rb" \\\n  " + path + rb"|(?<=\n)" + path + rb":\n", b"", contents)


def find_difference(actual: Result, expected: Result, arguments: list[str]) -> str | None:
    if actual.status != expected.status:
        return f"status {actual.status}, expected {expected.status}: {actual.stderr!r}"
    if any(UNCOMPARABLE.match(argument) for argument in arguments):
        return None
    if actual.stdout != expected.stdout:
        return f"standard output {actual.stdout!r}, expected {expected.stdout!r}"
    if actual.stderr != expected.stderr:
        return f"standard error {actual.stderr!r}, expected {expected.stderr!r}"
    for name in sorted(actual.files.keys() | expected.files.keys()):
        if name not in actual.files or name not in expected.files:
            return f"only one command wrote {name}"
        contents = actual.files[name]
        if expected.files[name] not in (contents, remove_prerequisites(contents)):
            return f"{name} differs"
    return None


def find_incomplete_depfile(result: Result) -> str | None:
    for name, contents in result.files.items():
        if re.match(rb"[^\n\0{]*: [^\n]*\.c\b", contents) and bytes(PROFILE) not in contents:
            return f"{name} does not list the profile"
    return None


def check_command(arguments: list[str], flags: dict[str, list[str]]) -> tuple[str | None, bool]:
    """What is wrong, if anything, and whether the command succeeded."""
    expected, annotates = run_reference(arguments, flags)
    for cache_state in ("cold", "warm"):
        actual = run_in_copy(
            ["thinprof", "cc", "--profile", str(PROFILE), "--", "clang", *arguments]
        )
        stderr = re.sub(rb"thinprof: warning: this compile gets no profile.*\n", b"", actual.stderr)
        actual = Result(actual.status, actual.stdout, stderr, actual.files)
        problem = find_difference(actual, expected, arguments)
        if not problem and annotates and actual.status == 0:
            problem = find_incomplete_depfile(actual)
        if problem:
            return f"{cache_state}: {problem}", False
    return None, expected.status == 0


def write_inputs(flags: list[str]) -> None:
    Path("inputs").mkdir()
    for name, text in SOURCES.items():
        Path("inputs", name).write_text(text)
    for stem in ("f", "main"):
        command = ["clang", *BASE_OPTIONS, *flags, "-c", f"{stem}.c", "-o", f"{stem}.bco"]
        subprocess.run(command, cwd="inputs", check=True)
        assert PAYLOAD_MAGIC in Path("inputs", f"{stem}.bco").read_bytes()


def main() -> None:
    options = read_options(Path(sys.argv[1]))
    assert len(options) > 2000, "the format of the option table has changed"
    job_options = [option for option in options if option.affects_jobs]
    generator, case_count = random.Random(int(sys.argv[2])), int(sys.argv[3])
    PROFILE.write_text("f:3000:1000\n 1: 1000\n 2: 100 a:100\n 3: 900 b:900\n")
    flags = {kind: get_flags(f"--{kind}") for kind in ("compile", "link")}
    write_inputs(flags["compile"])
    failure_count = success_count = 0
    for _ in range(case_count):
        parts = [
            render_option(generator.choice(pool), generator) for pool in (options, job_options)
        ]
        parts.append(generator.choice(TEMPLATES).split())
        generator.shuffle(parts)
        arguments = [*BASE_OPTIONS, *(argument for part in parts for argument in part)]
        problem, succeeded = check_command(arguments, flags)
        success_count += succeeded
        if problem:
            failure_count += 1
            print(f"FAIL: clang {shlex.join(arguments)}\n  {problem[:1500]}", flush=True)
    assert success_count >= case_count // 4, f"clang accepted only {success_count} commands"
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
