# shellcheck shell=bash
# Sourced by the scripts here. It changes to the checkout's root, and has install and build helpers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
: "${JOBS:=$(nproc)}"

print_heading() { printf '\n== %s\n' "$*"; }

die() {
    echo "error: $*" >&2
    exit 1
}

run_as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Debian starts a server as soon as it is installed, unless policy-rc.d forbids that.
install_without_starting() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'run_as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | run_as_root tee "$policy" >/dev/null
        run_as_root chmod +x "$policy"
    fi
    run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends \
        -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null
)

disable_service() {
    if [[ -e /etc/init.d/$1 ]]; then run_as_root update-rc.d "$1" disable; fi
    if command -v systemctl >/dev/null; then run_as_root systemctl --quiet disable "$1"; fi
}

# install_packages GROUP...: installs what is missing of those groups of packages.txt. The tests
# start their own servers, so each server that is new to this machine stays disabled.
install_packages() {
    local group package service missing=() services=()
    if ! command -v apt-get >/dev/null; then
        print_heading "No apt-get here; assuming the equivalents of tools/setup/packages.txt are installed"
        return
    fi
    while read -r group package service; do
        [[ -n $package && " $* " == *" $group "* ]] || continue
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]] || continue
        missing+=("$package")
        [[ -z $service ]] || services+=("$service")
    done <tools/setup/packages.txt
    ((${#missing[@]})) || return 0

    print_heading "Installing ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null ||
        die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    run_as_root apt-get update -qq || echo "warning: continuing with the existing package lists" >&2
    install_without_starting "${missing[@]}"
    for service in "${services[@]}"; do disable_service "$service"; done
}

# configure_tree DIRECTORY [CMAKE-OPTION...]
configure_tree() {
    local log
    log=$(cmake -S . -B "$1" -G Ninja "${@:2}" 2>&1) || die "cmake failed:"$'\n'"$log"
}

# build_tree DIRECTORY [TARGET...]: shows progress on a terminal, and elsewhere only what goes wrong.
build_tree() {
    local quiet=(--quiet)
    [[ ! -t 1 ]] || quiet=()
    ninja -C "$1" -j "$JOBS" "${quiet[@]}" "${@:2}"
}

# Installs the build's packages and builds thinprof. It leaves the command in build/release/bin, and on PATH.
install_and_build() {
    install_packages build
    print_heading "Building thinprof"
    configure_tree build/release -DTHINPROF_TESTS=OFF
    build_tree build/release
    PATH=$PWD/build/release/bin:$PATH
}
