#!/usr/bin/env bash
# Usage: make-image.sh FILE
# Packs a root of this machine's bash, the programs that the trials and Inspect's sandbox call, and their libraries.
set -euo pipefail
out=$(realpath -m "${1:?usage: make-image.sh FILE}")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
umask 022
cd "$root"
chmod 755 .
mkdir -p usr/{bin,sbin,lib,lib64} etc root tmp workspace
chmod 1777 tmp
ln -s usr/{bin,sbin,lib,lib64} .
ln -s bash usr/bin/sh
echo root:x:0:0::/root:/bin/bash >etc/passwd
echo root:x:0: >etc/group
programs=(/usr/bin/{bash,cat,chmod,chown,env,find,grep,id,seq,tail,timeout,true,xargs})
cp -L "${programs[@]}" usr/bin
ldd "${programs[@]}" | grep -o '/[^ ]* (' | tr -d '(' | sort -u | while read -r library; do
    install -D "$library" ".$library"
done
tar --owner=0 --group=0 --numeric-owner -cf "$out" .
