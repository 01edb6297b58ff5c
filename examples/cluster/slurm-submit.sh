#!/usr/bin/env bash
# Submits a run to Slurm: an array of N shards, and a job that merges them when all have ended. The same command
# again resumes what is left, and merges again.
#
# Usage: slurm-submit.sh FOLDER RUN N SUITE... [OPTION...] [-- OPTION...]
#
# shard.sh describes the arguments. FOLDER, the suites, picket and these scripts must be at the same paths on every
# node. The jobs get this shell's variables, the API's key among them. slurm-shards.sh has their resources.
set -euo pipefail
[[ $# -ge 4 && $3 =~ ^[1-9][0-9]*$ ]] || { echo "Usage: $0 FOLDER RUN N SUITE... [OPTION...]" >&2 && exit 2; }
folder=$1 run=$2
CLUSTER_SCRIPTS=$(dirname "$(realpath "$0")")
export CLUSTER_SCRIPTS CLUSTER_SHARDS=$3
shift 3

mkdir -p "$folder/$run"
array=$(sbatch --parsable --export=ALL --array="1-$CLUSTER_SHARDS" --output="$folder/$run/shard-%a.log" \
    "$CLUSTER_SCRIPTS/slurm-shards.sh" "$folder" "$run" "$@")
array=${array%%;*} # the cluster's name may follow
# Also after a failure, so that the merge names what is missing.
merge=$(sbatch --parsable --export=ALL --dependency="afterany:$array" --job-name=picket-merge --time=1:00:00 \
    --output="$folder/$run/merge.log" "$CLUSTER_SCRIPTS/merge.sh" "$folder" "$run")
echo "Shards: job $array. Merge: job ${merge%%;*}."
