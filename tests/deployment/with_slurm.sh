#!/usr/bin/env bash
# Runs a command beside a one-node Slurm cluster. The cluster has namespaces of its own: its network
# is loopback alone, and its daemons end with the command.
set -euo pipefail

if [ $$ != 1 ]; then
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program >/dev/null ||
            { echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2; exit 1; }
    done
    [ "$(id -u)" = 0 ] || { echo "Starting Slurm needs root." >&2; exit 1; }
    exec unshare --net --uts --pid --mount-proc --kill-child bash "$0" "$@"
fi

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
ip link set lo up
# With 127.0.0.1 alone, glibc takes IPv4 to be off, and resolves nothing for Slurm.
ip address add 127.0.0.2/8 dev lo
hostname localhost

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --log-file "$state/munge.log" --seed-file "$state/munge.seed"

export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES
CONF
slurmctld
slurmd
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format=%T)" = idle ] && { "$@"; exit; }
    sleep 0.5
done
tail "$state"/*.log >&2
exit 1
