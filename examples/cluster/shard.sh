#!/usr/bin/env bash
# Runs one shard of a run, or resumes it if its store has it already. So a scheduler may start it any number of times.
#
# Usage: shard.sh FOLDER RUN I/N SUITE... [OPTION...] [-- OPTION...]
#
# The store is FOLDER/RUN/shard-I.db. The options go to `picket run`, and those after -- go to `picket resume` too: put
# --allow-host, --allow-env and --header there, since a store does not keep them.
#
# PICKET names the program (default: picket). The exit status is picket's.
set -euo pipefail
[ $# -ge 4 ] || { echo "Usage: $0 FOLDER RUN I/N SUITE... [OPTION...] [-- OPTION...]" >&2 && exit 2; }
picket=${PICKET:-picket}
folder=$1/$2 run=$2 shard=$3
shift 3

first_time=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    first_time+=("$1")
    shift
done
always=("${@:2}")

mkdir -p "$folder" || exit 3
export PICKET_DB=$folder/shard-${shard%/*}.db
# With exec, the scheduler's signal reaches picket itself.
if "$picket" list -- "$run" >/dev/null 2>&1; then
    exec "$picket" resume "${always[@]}" -- "$run"
fi
exec "$picket" run --name "$run" --shard "$shard" "${first_time[@]}" "${always[@]}"
