#!/usr/bin/env bash
# Submits a run to Slurm: an array of N shards, and a job that merges them when all have ended. The same command
# again resumes what is left, and merges again. slurm-shards.sh has the shards' resources.
#
# Usage: slurm-submit.sh FOLDER RUN N SUITE... --model MODEL [any other option of `picket run` but --name and --db]
#
# The stores, the logs and the report go to FOLDER/RUN. That, the suites and picket must be at the same paths on every
# node. PICKET names the program (default: picket). The jobs get this shell's variables, the API's key among them.
set -euo pipefail
[[ $# -ge 4 && $3 =~ ^[1-9][0-9]*$ ]] || { echo "Usage: $0 FOLDER RUN N SUITE... [OPTION...]" >&2 && exit 2; }
here=$(dirname "$0")
folder=$1/$2
mkdir -p "$folder"

shards=$(sbatch --parsable --export=ALL --array="1-$3" --output="$folder/shard-%a.log" "$here/slurm-shards.sh" "$@")
shards=${shards%%;*} # the cluster's name may follow
# Also after a failure, so that the merge names what is missing.
merge=$(sbatch --parsable --export=ALL --dependency="afterany:$shards" --job-name=picket-merge --time=1:00:00 \
    --output="$folder/merge.log" "$here/merge.sh" "$1" "$2")
echo "Job $shards runs the shards, and job ${merge%%;*} merges them."
