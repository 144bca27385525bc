#!/usr/bin/env bash
# Backends through GNU parallel and a real sshd, which cannot see the build's files.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"
source "$(dirname "$0")/engine.sh"
source "$(dirname "$0")/../cache/servers.sh"

for program in sshd ssh parallel rsync; do
    command -v $program >/dev/null || skip "$program is not installed"
done
(exec_unshared --mount true) 2>/dev/null || skip "no mount namespace can be made to hide the build in"

mkdir -p build/tmp worker/home
ssh-keygen -q -t ed25519 -N '' -f worker/host-key
ssh-keygen -q -t ed25519 -N '' -f build/key
cp build/key.pub worker/authorized
port=$(find_free_port)
cat >worker/sshd.conf <<EOF
ListenAddress 127.0.0.1:$port
HostKey $work/worker/host-key
AuthorizedKeysFile $work/worker/authorized
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
MaxSessions 100
SetEnv HOME=$work/worker/home ASAN_OPTIONS=${ASAN_OPTIONS-}
ForceCommand cd && eval "\$SSH_ORIGINAL_COMMAND"
EOF
cat >build/ssh.conf <<EOF
Host worker
HostName 127.0.0.1
Port $port
IdentityFile $work/build/key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile $work/build/known
BatchMode yes
KexAlgorithms curve25519-sha256
ControlPath $work/build/control
EOF
echo "[127.0.0.1]:$port $(<worker/host-key.pub)" >build/known

# As root, sshd requires /run/sshd.
# shellcheck disable=SC2016 # they expand in the namespace
start_server "$port" exec_unshared --mount sh -ec 'mount -t tmpfs none "$1/build"; mount -t tmpfs none /run
    mkdir /run/sshd; exec "$2" -D -e -f "$1/worker/sshd.conf"' sh "$work" "$(type -P sshd)"
ssh -F build/ssh.conf -fNM worker >/dev/null 2>&1 || fail "no login: $(cat "server-$port.log")"
on_exit "ssh -F $work/build/ssh.conf -O exit worker 2>/dev/null"
assert_equal "$(ssh -F build/ssh.conf worker ls -A "$work/build")" ""

cd build
export TMPDIR=$PWD/tmp XDG_CACHE_HOME=$PWD/cache PARALLEL_HOME=$PWD
check_engine "$work/worker" --engine parallel --engine-arg "--sshlogin=2/ssh -F $PWD/ssh.conf worker"
