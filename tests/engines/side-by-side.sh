#!/usr/bin/env bash
# Runs programs all at once, prints what each wrote, and fails if any did. It is for those that mostly wait, since CTest
# would give each a processor.
set -euo pipefail
[ $# -gt 0 ] || { echo "Usage: $0 PROGRAM..." >&2 && exit 2; }
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

pids=()
for program; do
    { time "$program"; } >"$logs/${#pids[@]}" 2>&1 &
    pids+=($!)
done

failed=()
programs=("$@")
for i in "${!pids[@]}"; do
    wait "${pids[i]}" || failed+=("${programs[i]##*/}")
    echo "== ${programs[i]##*/}"
    cat "$logs/$i"
done
[ ${#failed[@]} = 0 ] || { echo "Failed: ${failed[*]}" >&2 && exit 1; }
