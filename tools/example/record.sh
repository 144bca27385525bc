#!/usr/bin/env bash
# Records synth.prof again. Run it after any change to the example's sources.
# thinprof must be on the path. The profile is text with plain names, so that it suits any flags.
set -euo pipefail

cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
clang-22 -O2 -flto=thin -fuse-ld=lld -gline-tables-only -fdebug-info-for-profiling ./*.c \
    -o "$work/synth"
thinprof record --format text -o synth.prof -- "$work/synth" 10 1000
