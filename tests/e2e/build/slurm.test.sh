#!/usr/bin/env bash
# Backends on a one-node Slurm. It has a network of its own, with nothing but loopback.
source "$(dirname "$0")/../lib.sh"
source "$(dirname "$0")/program.sh"
source "$(dirname "$0")/engine.sh"

PATH=$PATH:/usr/sbin
for program in slurmctld slurmd srun munged ip; do
    command -v $program >/dev/null || skip "$program is not installed"
done
namespaces=(--net --uts --pid --mount-proc --fork --kill-child)
if [[ ${1-} != inside ]]; then
    (exec_unshared "${namespaces[@]}" true) 2>/dev/null || skip "no namespaces can be made for Slurm"
    (exec_unshared "${namespaces[@]}" bash "$here/slurm.test.sh" inside)
    exit
fi
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # or glibc resolves no name for a machine without a network

mkdir slurm build
head -c 64 /dev/urandom >slurm/key
chmod 600 slurm/key
export SLURM_CONF=$work/slurm/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/slurm/munge.socket
StateSaveLocation=$work/slurm
SlurmdSpoolDir=$work/slurm
SlurmctldPidFile=$work/slurm/slurmctld.pid
SlurmdPidFile=$work/slurm/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
EOF

# The daemons must stop writing their state before the working directory is removed.
stop_daemons() {
    local pids
    mapfile -t pids < <(jobs -p)
    kill -KILL "${pids[@]}"
    wait 2>/dev/null
}
on_exit stop_daemons
munged --foreground --force --key-file=slurm/key --socket="$work/slurm/munge.socket" \
    --pid-file=slurm/munge.pid --seed-file=slurm/munge.seed >>slurm/log 2>&1 &
wait_until() {
    local attempt
    for ((attempt = 0; attempt < 300; attempt++)); do
        if eval "$1"; then return; fi
        sleep 0.2
    done
    fail "Slurm did not start: $(cat slurm/log)"
}
wait_until '[[ -S slurm/munge.socket ]]'
slurmctld -D >>slurm/log 2>&1 &
wait_until '(: </dev/tcp/127.0.0.1/6817) 2>/dev/null'
slurmd -D >>slurm/log 2>&1 &
wait_until 'sinfo --noheader --format=%t | grep -qx idle'

cd build
check_engine "$work" --engine slurm --jobs 2

# The link runs in a job step that holds all of the node's processors.
: >"$work/log"
srun --ntasks=1 --cpus-per-task=2 thinprof cc --profile p.prof --cache step-cache --engine slurm \
    --worker "$work/logged" -- clang -O2 -shared idle.o -o idle.so
assert_equal "$(<"$work/log")" 0.job
