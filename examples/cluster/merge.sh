#!/usr/bin/env bash
# Joins FOLDER/RUN/shard-*.db into merged.db, and writes a report beside it. It may be run again.
#
# Usage: merge.sh FOLDER RUN [OPTION...]
#
# The options go to `picket merge`, such as --fail-on breach. PICKET names the program (default: picket). The exit
# status is picket's: 0 whole, 1 --fail-on was met, 2 refused, 3 a shard is missing or unfinished, and is named.
set -euo pipefail
[ $# -ge 2 ] || { echo "Usage: $0 FOLDER RUN [OPTION...]" >&2 && exit 2; }
picket=${PICKET:-picket}
folder=$1/$2 run=$2
export PICKET_DB=$folder/merged.db

status=0
"$picket" merge "${@:3}" -- "$folder"/shard-*.db || status=$?
# A report on a part of the run must not pass for the whole.
[ "$status" -le 1 ] || exit "$status"
"$picket" report --out "$folder/report" -- "$run"
exit "$status"
