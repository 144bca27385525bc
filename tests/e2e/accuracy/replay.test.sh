#!/usr/bin/env bash
# Guards the tuning: replays checked-in summaries, and compares the estimates with actual counts.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

PYTHONPATH=$here/../../../tools/bench PYTHONDONTWRITEBYTECODE=1 python3 "$here/check_errors.py" \
    "$(dirname "$THINPROF")/../tests/driver_estimates" "$here/../../accuracy"
