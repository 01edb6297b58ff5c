#!/usr/bin/env bash
# Runs the conformance suite in an emulated machine with Debian's kernel, systemd and cgroup v2, whatever this one has.
# The guest has no network, and sees this machine's files read-only. Usage: run.sh BUILD_FOLDER
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
work=$build/guest

package=$(apt-cache depends linux-image-amd64 2>/dev/null | awk '/Depends: linux-image/ { print $2 }')
if [ -z "$package" ] || [ "$(uname -m)" != x86_64 ]; then
    echo "Skipped because the guest needs Debian's kernel package for x86-64"
    [ -z "${CI:-}" ]
    exit
fi
release=${package#linux-image-}
kernel=$work/$release

# It is unpacked, not installed.
fetch_kernel() {
    rm -rf "$kernel.part"
    mkdir -p "$kernel.part"
    (cd "$kernel.part" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg-deb -x ./*.deb . && rm ./*.deb)
    [ -d "$kernel.part/lib" ] || ln -s usr/lib "$kernel.part/lib"
    /sbin/depmod --basedir "$kernel.part" "$release"
    mv "$kernel.part" "$kernel"
}

make_initramfs() {
    local folder=$work/initramfs modules=(virtio_pci virtio_blk ext4 9pnet_virtio 9p overlay)
    rm -rf "$folder"
    mkdir -p "$folder"/{bin,dev,modules,host,memory,root}
    cp /bin/busybox "$folder/bin"
    cp "$here/init.sh" "$folder/init"
    /sbin/modprobe --dirname "$kernel" --set-version "$release" --show-depends --all "${modules[@]}" |
        awk '$1 == "insmod" && !seen[$2]++ { printf "%02d %s\n", ++count, $2 }' |
        while read -r order module; do cp "$module" "$folder/modules/$order-${module##*/}"; done
    mkdir -p "$folder/payload"
    cp "$here/inside.sh" "$build/picket" "$build"/tests/conformance_* "$folder/payload"
    (cd "$folder" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs.cpio"
}

[ -d "$kernel" ] || fetch_kernel
make_initramfs
/sbin/mke2fs -q -F -t ext4 -O ^has_journal "$work/tmp.raw" 2G >/dev/null
# These only spare the emulator work. With random addresses, it would translate each program anew at every start.
thrift="mitigations=off init_on_alloc=0 norandmaps cryptomgr.notests"
timeout --foreground 20m qemu-system-x86_64 -nodefaults -no-reboot -display none -nic none -m 3G -smp 2 \
    -accel tcg -cpu max,-avx,-avx2 -serial "file:$work/console.log" -serial stdio \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -drive "file=${work//,/,,}/tmp.raw,format=raw,if=virtio,snapshot=on" \
    -kernel "$kernel/boot/vmlinuz-$release" -initrd "$work/initramfs.cpio" \
    -append "console=ttyS0 quiet panic=-1 $thrift systemd.unit=picket-tests.service" </dev/null |
    sed -u 's/\r$//' | tee "$work/tests.log"
grep -qx 'The guest passed' "$work/tests.log" || {
    echo "The guest failed; its console is in $work/console.log" >&2
    exit 1
}
