"""usage: run.py TESTS PLUGIN PAGE

Runs each of LLVM's tests in TESTS through LLVM's sample loader and through thinprof. Fails on a
crash, on IR that the verifier rejects, and on a difference that known.txt does not attribute to a
kind that PAGE explains. Writes to the working directory.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import compare
import ir
from cases import Case, find_cases

STAGES = "thinprof-prelink,verify,thinprof-seal,thinprof-postlink"
SAMPLE_PROFILE_ATTRIBUTE = '"use-sample-profile"'
PIPELINES = "thinlto-pre-link<O2>,verify,thinlto<O2>"


class ProfileRejected(Exception):
    """The profile was rejected, with a message."""


def run_opt(case: Case, passes: str, options: list[str]) -> ir.Module:
    text = Path(case.module).read_text()
    if case.accurate:
        text = text.replace(
            SAMPLE_PROFILE_ATTRIBUTE, f'{SAMPLE_PROFILE_ATTRIBUTE} "profile-sample-accurate"'
        )
    if case.probes and "pseudo_probe_desc = " not in text:
        passes = f"pseudo-probe,{passes}"
    if case.flow_sensitive:
        options = [*options, "-enable-fs-discriminator", "-profile-isfs"]
    command = ["opt", "-S", f"-passes={passes}", *options]
    run = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    rejection = f"error: (thinprof: )?{re.escape(case.profile)}"
    if run.returncode == 1 and re.search(rejection, run.stderr):
        raise ProfileRejected(run.stderr.strip())
    if run.returncode:
        sys.exit(f"{case}: {command} ends with status {run.returncode}:\n{run.stderr}")
    return ir.Module(run.stdout)


def annotate_with_llvm(case: Case, *options: str) -> ir.Module:
    remapping = [f"-sample-profile-remapping-file={case.remapping}"] if case.remapping else []
    profile = f"-sample-profile-file={case.profile}"
    return run_opt(case, "sample-profile", [profile, *remapping, *options])


def annotate_with_thinprof(case: Case, plugin: str, passes: str) -> ir.Module:
    remapping = [f"--thinprof=remapping-file={case.remapping}"] if case.remapping else []
    load_options = [f"-load={plugin}", f"-load-pass-plugin={plugin}"]
    return run_opt(case, passes, [*load_options, f"--thinprof=profile={case.profile}", *remapping])


def check_case(case: Case, plugin: str) -> Iterator[tuple[str, str, str]]:
    """A function, an aspect, and how it differs if it does, for everything that is compared."""
    try:
        actual = annotate_with_thinprof(case, plugin, STAGES)
    except ProfileRejected as rejection:
        try:
            annotate_with_llvm(case)
            yield "-", "profile", str(rejection)
        except ProfileRejected:
            yield "-", "profile", ""
        return
    annotate_with_thinprof(case, plugin, PIPELINES)
    classic = compare.compare_modules(actual, annotate_with_llvm(case))
    # LLVM has two ways to infer counts, and it is enough to agree with one.
    profi = classic
    if any(classic.values()):
        profi = compare.compare_modules(
            actual, annotate_with_llvm(case, "-sample-profile-use-profi")
        )
    for key, detail in classic.items():
        yield key[0], key[1], detail if profi.get(key, detail) else ""


def read_known_differences(page: Path) -> list[tuple[str, list[str]]]:
    """Each kind of difference, with patterns for an aspect, a test and a function."""
    known = []
    kind = ""
    for line in Path(__file__).with_name("known.txt").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
            if f"\n| {kind} |" not in page.read_text():
                sys.exit(f"{page} does not explain '{kind}'")
        elif line and not line.startswith("#"):
            known.append((kind, line.split()))
    return known


def main() -> int:
    tests, plugin, page = sys.argv[1:]
    known = read_known_differences(Path(page))
    compared: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for test in sorted(Path(tests).glob("*.ll")):
        for case in find_cases(test, Path.cwd()):
            compared["cases"] += 1
            for function, aspect, detail in check_case(case, plugin):
                compared[aspect] += 1
                fields = [aspect, case.test, function]
                matching_kinds = [
                    k for k, patterns in known if all(map(fnmatchcase, fields, patterns))
                ]
                if detail:
                    kinds[matching_kinds[0] if matching_kinds else "unlisted"] += 1
                if detail and not matching_kinds:
                    print(*fields, f"({Path(case.profile).name}): {detail}")
    print(f"compared: {dict(compared)}\ndifferences: {dict(kinds)}")
    return bool(kinds["unlisted"]) or not all(compared[a] for a in ("entry", "branch", "targets"))


if __name__ == "__main__":
    sys.exit(main())
