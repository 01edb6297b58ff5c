#!/usr/bin/env bash
# Usage: fetch-docker.sh FOLDER
# Unpacks Debian 13's Docker engine, client and Compose there, unless they are there already, and installs nothing.
# Inspect refuses an engine before 24.0.6, and Debian 12 has 20.10.
set -euo pipefail
out=$(realpath -m "${1:?usage: fetch-docker.sh FOLDER}")
[ ! -x "$out/usr/sbin/dockerd" ] || exit 0

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[ -n "$mirror" ] || { echo "${0##*/}: apt knows no mirror of Debian" >&2 && exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mkdir -p lists/partial cache/archives/partial
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Acquire::Languages=none
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache")
"${apt[@]}" update
[ "$(id -u)" != 0 ] || chown _apt .
"${apt[@]}" download {docker.io,docker-cli,docker-compose}/trixie
for package in *.deb; do dpkg-deb --extract "$package" root; done
rm -rf "$out"
mv root "$out"
