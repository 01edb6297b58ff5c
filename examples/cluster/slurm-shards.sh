#!/usr/bin/env bash
# A Slurm array in which each task runs one shard, or resumes it. slurm-submit.sh submits it, with its own arguments.
#SBATCH --job-name=picket-shards
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=12:00:00
#SBATCH --open-mode=append
# A task that is preempted, or loses its node, starts again.
#SBATCH --requeue
# Before the time is up, picket gets a Ctrl-C, and closes its records.
#SBATCH --signal=B:INT@60
set -euo pipefail
# The count is not SLURM_ARRAY_TASK_COUNT, which is 1 when one shard is submitted again.
folder=$1/$2 run=$2 count=$3 shard=${SLURM_ARRAY_TASK_ID:?}

exec "${PICKET:-picket}" run --name "$run" --shard "$shard/$count" --resume --db "$folder/shard-$shard.db" "${@:4}"
