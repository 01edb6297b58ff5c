# shellcheck shell=bash
# What with-docker.sh and with-podman.sh share. Each defines `serve`, which runs its engine on $socket with its files in
# $home, and ends with `with_engine VARIABLE "$@"`.
#
# The engine gets mount, process and cgroup namespaces of its own, so all that it starts and mounts ends with it. It
# shares a network with the command alone: loopback, and nothing else. PICKET_TEST_ENGINE_PATH names a folder with
# another build of the engine.

is_cgroup_v2() {
    [ -e /sys/fs/cgroup/cgroup.controllers ]
}

# A line for each hierarchy: its mount point, its type, its options, and the engine's cgroup in it.
plan_cgroups() {
    local target type options controllers path
    findmnt --raw --noheadings --types cgroup,cgroup2 --submounts --output TARGET,FSTYPE,FS-OPTIONS | sort -u |
        while read -r target type options; do
            while IFS=: read -r _ controllers path; do
                # In v2, a cgroup that holds this script could give no controllers to its children.
                if is_cgroup_v2; then path=; fi
                if [[ $type = cgroup2 && -z $controllers || $type = cgroup && $options, = *,$controllers,* ]]; then
                    echo "$target $type $options $target${path%/}/${home##*/}"
                fi
            done </proc/self/cgroup
        done
}

enter_cgroups() {
    local cgroup file
    while read -r _ _ _ cgroup; do
        mkdir "$cgroup"
        for file in cpuset.cpus cpuset.mems; do
            if ! is_cgroup_v2 && [ -e "$cgroup/$file" ]; then cat "$cgroup/../$file" >"$cgroup/$file"; fi
        done
        echo 0 >"$cgroup/cgroup.procs"
    done <"$home/cgroups"
}

# As the first process of the engine's namespaces.
furnish() {
    local target type options folder
    mount -t tmpfs cgroups /sys/fs/cgroup
    while read -r target type options _; do
        mkdir -p "$target"
        mount -t "$type" -o "$options" cgroup "$target"
    done <"$home/cgroups"
    if is_cgroup_v2; then
        mkdir /sys/fs/cgroup/engine
        echo 0 >/sys/fs/cgroup/engine/cgroup.procs
        sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    fi
    # Engines write to these whatever they are told.
    for folder in /run /var/lib /dev/shm /etc/docker /etc/cni; do
        if [ -d "$folder" ]; then mount -t tmpfs private "$folder"; fi
    done
}

stop_engine() {
    local cgroup
    if [ -n "${engine:-}" ]; then
        kill -KILL "$engine" 2>/dev/null || true
        wait "$engine" 2>/dev/null || true
    fi
    while read -r _ _ _ cgroup; do
        for _ in {1..200}; do
            if [ ! -d "$cgroup" ] || find "$cgroup" -depth -type d -delete 2>/dev/null; then break; fi
            sleep 0.05
        done
        if [ -d "$cgroup" ]; then echo "${0##*/}: could not remove $cgroup" >&2; fi
    done <"$home/cgroups"
    rm -rf --one-file-system "$home"
}

await_engine() {
    local deadline=$((SECONDS + 90))
    until curl --silent --fail --max-time 60 --output /dev/null --unix-socket "$socket" http://localhost/_ping; do
        if ! kill -0 "$engine" 2>/dev/null || [ $SECONDS -ge $deadline ]; then
            echo "${0##*/}: the engine did not start:" >&2
            tail -n 20 "$home/log" >&2
            exit 3
        fi
        sleep 0.05
    done
}

# The script runs itself again for each step that needs new namespaces.
with_engine() {
    local variable=$1
    shift
    case ${1:-} in
    --in-namespaces)
        home=$2 socket=$2/socket
        furnish
        serve &
        wait $!
        ;;
    --in-network)
        shift
        home=$(mktemp -d /tmp/engine.XXXXXX) socket=$home/socket
        chmod 711 "$home"
        plan_cgroups >"$home/cgroups"
        trap stop_engine EXIT
        ip link set lo up
        (
            enter_cgroups
            exec setsid setpriv --pdeathsig KILL unshare --cgroup --mount --propagation slave --pid --kill-child \
                --mount-proc env -i HOME="$home" \
                PATH="${PICKET_TEST_ENGINE_PATH:+$PICKET_TEST_ENGINE_PATH:}/usr/sbin:/usr/bin:/sbin:/bin" \
                PICKET_TEST_ROOTLESS="${PICKET_TEST_ROOTLESS:-}" "$0" --in-namespaces "$home"
        ) </dev/null >"$home/log" 2>&1 &
        engine=$!
        await_engine
        env "$variable=unix://$socket" "PICKET_TEST_ENGINE=unix://$socket" "$@"
        ;;
    '' | -*)
        echo "Usage: $0 COMMAND..." >&2
        exit 2
        ;;
    *)
        [ "$(id -u)" = 0 ] || { echo "${0##*/}: needs root" >&2 && exit 2; }
        exec unshare --net "$0" --in-network "$@"
        ;;
    esac
}
