#!/usr/bin/env bash
# Runs a command beside a private Slurm of one node, which SLURM_CONF names. They share network, mount and process
# namespaces of their own, so the daemons and their jobs reach nothing else, and end with the command.
set -euo pipefail
[ $# -gt 0 ] || { echo "Usage: $0 COMMAND..." >&2 && exit 2; }
[ "$1" = --in-namespaces ] ||
    exec setpriv --pdeathsig KILL unshare --net --uts --mount-proc --pid --kill-child "$0" --in-namespaces "$@"
shift

mount -t tmpfs -o mode=755 private /run
home=/run/slurm
mkdir -p $home/{state,spool} /run/munge
hostname localhost
ip link set lo up
# Slurm resolves no IPv4 name on a machine whose one address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$home/slurm.conf PICKET_TEST_ENGINE=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldLogFile=$home/controller.log
SlurmdLogFile=$home/node.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64 RealMemory=262144
PartitionName=all Nodes=localhost Default=YES
END
mungekey --keyfile $home/munge.key
munged --force --key-file $home/munge.key --log-file $home/munge.log --seed-file $home/munge.seed
slurmctld
slurmd

deadline=$((SECONDS + 60))
until [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; do
    [ $SECONDS -lt $deadline ] || { echo "${0##*/}: Slurm did not start:" >&2 && tail $home/*.log >&2 && exit 3; }
    sleep 0.2
done
"$@"
