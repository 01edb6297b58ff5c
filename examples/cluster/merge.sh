#!/usr/bin/env bash
# Joins the stores that shard.sh wrote into FOLDER/RUN/merged.db, and writes FOLDER/RUN/report. It may be run again.
#
# Usage: merge.sh FOLDER RUN
#
# PICKET names the program (default: picket). The exit status is that of `picket merge`, which names any missing shard.
set -euo pipefail
[ $# = 2 ] || { echo "Usage: $0 FOLDER RUN" >&2 && exit 2; }
picket=${PICKET:-picket}
folder=$1/$2 run=$2
export PICKET_DB=$folder/merged.db

# A report on a part of the run must not pass for the whole.
"$picket" merge -- "$folder"/shard-*.db
"$picket" report --out "$folder/report" -- "$run"
