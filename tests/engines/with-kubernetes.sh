#!/usr/bin/env bash
# Runs a command beside a private Kubernetes of one node, which KUBECONFIG names, and leaves nothing of it behind.
# The command shares the cluster's network, which leads nowhere else, and finds kubectl in its PATH.
#
# A cluster takes a while to start, so commands can share one: `--up LINK` starts it, each call that has LINK in
# PICKET_TEST_CLUSTER uses it, and it ends with `--down LINK` or with the process that asked for it.
set -euo pipefail
self=$(realpath "$0")
here=${self%/*}
# shellcheck source=tests/engines/private-engine.sh
. "$here/private-engine.sh"
# shellcheck source=tests/engines/kubernetes/settings.sh
. "$here/kubernetes/settings.sh"
# shellcheck source=tests/engines/kubernetes/node.sh
. "$here/kubernetes/node.sh"

tools=$(realpath -m "${PICKET_BUILD_DIR:-$here/../../build}/kubernetes-tools")

skip_because() {
    [ -z "${CI:-}" ] || { echo "CI allows no skip, but $1" >&2 && exit 1; }
    echo "Skipped because $1"
    exit 77
}

is_installed() {
    cmp -s "$here/kubernetes/packages.txt" "$tools/installed.txt"
}

check_machine() {
    [ "$(id -u)" = 0 ] || skip_because "only root can start the test cluster"
    ! is_cgroup_v2 || skip_because "the test cluster needs cgroup v1"
    is_installed || command -v micromamba >/dev/null || skip_because "micromamba, which installs Kubernetes, is absent"
}

install_tools() {
    ! is_installed || return 0
    rm -rf "$tools"
    micromamba create --quiet --yes --prefix "$tools" --override-channels -c conda-forge \
        --file "$here/kubernetes/packages.txt" >&2
    cp "$here/kubernetes/packages.txt" "$tools/installed.txt"
}

# Its dozens of processes would otherwise share the processors as if they were one.
weigh_cluster() {
    local cgroup
    while read -r _ _ _ cgroup; do
        [ ! -e "$cgroup/cpu.shares" ] || echo 8192 >"$cgroup/cpu.shares"
    done <"$home/cgroups"
}

# In the cluster's network, until it is told to stop or the process $1 ends.
keep() {
    echo $$ >"$home/keeper"
    plan_cgroups >"$home/cgroups"
    trap stop_engine EXIT
    trap exit TERM
    lay_network
    (
        enter_cgroups
        weigh_cluster
        exec setpriv --pdeathsig KILL unshare --cgroup --mount --uts --ipc --pid --kill-child --mount-proc \
            env -i PATH="$home/bin:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$home" "$self" --in-namespaces "$home"
    ) &
    engine=$!
    setpriv --pdeathsig KILL tail --pid "$1" --follow /dev/null &
    wait $!
}

# LINK OWNER
up() {
    down "$1"
    install_tools
    home=$(mktemp -d /tmp/cluster.XXXXXX)
    ln -s "$home" "$1"
    ln -s "$tools/bin" "$home/bin"
    write_settings
    setsid unshare --net "$self" --keep "$home" "$2" </dev/null >"$home/log/node" 2>&1 &
    local deadline=$((SECONDS + 180))
    until [ -e "$home/ready" ]; do
        if [ ! -d "$home" ] || [ -e "$home/failed" ] || [ $SECONDS -ge $deadline ]; then
            echo "${0##*/}: the cluster did not start:" >&2
            tail -n 10 "$home"/log/* >&2 || true
            down "$1"
            exit 3
        fi
        sleep 0.2
    done
}

# The keeper of the cluster at LINK. Its id may have passed to another process since.
keeper_of() {
    local folder pid
    folder=$(readlink "$1") && pid=$(cat "$folder/keeper" 2>/dev/null) &&
        grep -qszFx "$folder" "/proc/$pid/cmdline" && echo "$pid"
}

down() {
    local keeper
    if keeper=$(keeper_of "$1"); then
        kill "$keeper"
        while [ -n "$(tr -d '\0' 2>/dev/null <"/proc/$keeper/cmdline")" ]; do sleep 0.05; done
    fi
    [ ! -L "$1" ] || rm "$1"
}

# LINK COMMAND...
enter() {
    local keeper
    keeper=$(keeper_of "$1") || { echo "${0##*/}: no cluster is up at $1" >&2 && exit 3; }
    home=$(readlink "$1")
    # So that each layer is sent to the node once, and many Pods fit on it.
    export PICKET_KUBE_IMAGE=local.test/busybox:1 PICKET_KUBE_NODE_CACHE=/var/lib/picket
    export PICKET_KUBE_CPU_REQUEST=0.01 PICKET_KUBE_MEMORY_REQUEST=32MiB
    unset PICKET_KUBE_{CONTEXT,NAMESPACE,RUNTIME_CLASS,NODE_SELECTOR,PULL_SECRET}
    unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    PATH=$home/bin:$PATH KUBECONFIG=$home/kubeconfig KUBECACHEDIR=$home/kubectl-cache PICKET_TEST_CLUSTER=$1 \
        PICKET_TEST_ENGINE=$home/kubeconfig nsenter --target "$keeper" --net "${@:2}"
}

case ${1:-} in
--install)
    # The tests say why they cannot run.
    if (CI='' check_machine >/dev/null); then install_tools; fi
    ;;
--up)
    check_machine
    up "${2:?usage: --up LINK [OWNER]}" "${3:-$PPID}"
    ;;
--down) down "${2:?usage: --down LINK}" ;;
--keep)
    home=$2
    keep "$3"
    ;;
--in-namespaces)
    home=$2
    run_node
    ;;
'' | -*)
    echo "Usage: $0 COMMAND... | --up LINK [OWNER] | --down LINK | --install" >&2
    exit 2
    ;;
*)
    link=${PICKET_TEST_CLUSTER:-}
    [ -L "$link" ] || check_machine
    if [ -z "$link" ]; then
        link=$(mktemp -d)/cluster
        trap 'down "$link"; rmdir "${link%/*}"' EXIT
        up "$link" $$
    fi
    enter "$link" "$@"
    ;;
esac
