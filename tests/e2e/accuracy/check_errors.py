"""usage: check_errors.py DRIVER CASES_DIRECTORY

Replays each checked-in case, scores it as the benchmark does, and compares with expected.txt."""
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import score

# An error may differ from its expected value by this share. A larger rise is a regression, and a
# larger drop must be recorded, so that it is guarded from then on.
TOLERANCE = 0.02


def make_records(driver: str, summary: Path) -> Iterator[score.Record]:
    command = [driver, str(summary.with_name("profile.afdo")), str(summary)]
    estimates = json.loads(subprocess.check_output(command))
    for name, actual_blocks in json.loads(summary.with_suffix(".json").read_text()).items():
        for (count, edges), actual in zip(estimates[name], actual_blocks, strict=True):
            yield score.Record(actual[0], score.BLOCK, count, 0)
            if len(actual) == 1:
                continue
            weights = dict.fromkeys((target for target, _ in edges), 0.0)
            for target, weight in edges:
                weights[target] += weight
            for index, (weight, taken) in enumerate(zip(weights.values(), actual[1:], strict=True)):
                kind = score.NEXT_EDGE if index else score.FIRST_EDGE
                yield score.Record(taken, kind, weight / sum(weights.values()), 0)


def main(driver: str, cases: Path) -> int:
    lines = (cases / "expected.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    assert sorted(row[0] for row in rows) == sorted(p.parent.name for p in cases.glob("*/*.afdo"))
    failure_count = 0
    for name, *expected_errors in rows:
        summaries = sorted((cases / name).glob("*.postlink"))
        records = [record for summary in summaries for record in make_records(driver, summary)]
        branch_error = score.get_error_percent(score.find_branch_errors(records))
        count_error = score.get_error_percent(score.find_count_errors(records))
        print(f"{name} {branch_error:.2f} {count_error:.2f}")
        for error, expected in zip((branch_error, count_error), map(float, expected_errors)):
            if abs(error - expected) > TOLERANCE * expected:
                advice = "accuracy is worse" if error > expected else "update expected.txt"
                print(f"FAIL: {name}: error {error:.2f}, expected {expected}; {advice}")
                failure_count += 1
    return 1 if failure_count else 0


sys.exit(main(sys.argv[1], Path(sys.argv[2])))
