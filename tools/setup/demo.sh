#!/usr/bin/env bash
# usage: tools/setup/demo.sh
# Installs what is missing on Debian 12, builds thinprof, and runs it on tools/example/.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

install_and_build
tools/example/run.sh build/demo
