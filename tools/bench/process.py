"""Where the benchmark works, and how it runs and measures other programs."""
import os
import resource
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("BENCH_DIR") or Path.home() / ".cache/thinprof-bench").resolve()
JOBS = int(os.environ.get("BENCH_JOBS") or 2)

Argument = str | Path
Command = Sequence[Argument]


class BenchError(Exception):
    """A failure that the user must fix; the message names its cause."""


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> bytes:
    """Returns the command's output. `env` adds to the environment."""
    try:
        completed = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError as error:
        raise BenchError(f"{error.filename} is missing; run 'bench setup'") from error
    if completed.returncode:
        raise BenchError(
            f"status {completed.returncode} from: {shlex.join(map(str, command))[:2000]}\n"
            + completed.stderr.decode(errors="replace")[-2000:]
        )
    return completed.stdout


def get_child_cpu_seconds() -> float:
    """User and system time of all finished child processes."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_usage(command: Command, cwd: Path | None = None) -> Usage:
    """GNU time starts the command, since a child of ours would report our own peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = get_child_cpu_seconds()
        run(["/usr/bin/time", "-f", "%e %M", "-o", report.name, *command], cwd)
        wall_s, peak_kb = report.read().split()
        return Usage(get_child_cpu_seconds() - start, float(wall_s), int(peak_kb) / 1000)


def recreate_directory(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory


@contextmanager
def create_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yields a temporary directory, which is renamed to `directory` when the block succeeds."""
    temporary = recreate_directory(directory.with_name(directory.name + ".tmp"))
    yield temporary
    temporary.rename(directory)


def find_thinprof() -> str:
    """The command under test: $THINPROF, or this checkout's build, or the one on the path."""
    built = HERE.parent.parent / "build/release/bin/thinprof"
    found = shutil.which(os.environ.get("THINPROF") or (built if built.exists() else "thinprof"))
    if not found:
        raise BenchError("no thinprof command; build it, or name it in THINPROF")
    return os.path.abspath(found)
