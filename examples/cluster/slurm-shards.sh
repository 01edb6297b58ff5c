#!/usr/bin/env bash
# A Slurm array in which each task runs one shard. slurm-submit.sh submits it, with the arguments of shard.sh but I/N.
#SBATCH --job-name=picket-shards
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=12:00:00
#SBATCH --open-mode=append
# A task that is preempted, or loses its node, starts again and resumes.
#SBATCH --requeue
# Before the time is up, picket gets a Ctrl-C, and closes its records.
#SBATCH --signal=B:INT@60
set -euo pipefail

# Slurm runs a copy of this file, so its neighbours cannot be found from $0.
exec "${CLUSTER_SCRIPTS:?}/shard.sh" "$1" "$2" "${SLURM_ARRAY_TASK_ID:?}/${CLUSTER_SHARDS:?}" "${@:3}"
