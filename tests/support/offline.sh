#!/usr/bin/env bash
# Usage: offline.sh FOLDER PYTHON [NAME]
# Runs the tests in that folder of tests/ where other people's programs can reach nothing: with only loopback, a bare
# environment, and a home that is thrown away.
set -euo pipefail
tests=$(dirname "$(dirname "$(realpath "$0")")")
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

namespaces=(--net)
[ "$(id -u)" = 0 ] || namespaces+=(--map-root-user)
# shellcheck disable=SC2016 # the inner shell expands it
unshare "${namespaces[@]}" env -i PATH="$PATH:/usr/sbin" LANG=C.UTF-8 HOME="$home" TMPDIR="$home" \
    PICKET_PROGRAM="$PICKET_PROGRAM" PYTHONPATH="$tests/browser" \
    sh -c 'ip link set lo up && exec "$@"' - \
    "$2" -B -m unittest discover --start-directory "$tests/$1" -k "${3:-*}"
