# shellcheck shell=bash disable=SC2154 # with-kubernetes.sh sets $home, and settings.sh the addresses
# The first process of the test cluster's namespaces. When it ends, the kernel ends all else in them.

await() {
    local deadline=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        [ $SECONDS -lt $deadline ] || { echo "never true: $*" >&2 && return 1; }
        sleep 0.25
    done
}

# Lighter than kubectl, for polling.
api_get() {
    curl --silent --fail --cacert tls.crt --oauth2-bearer "$(cut -d, -f1 tokens.csv)" "https://127.0.0.1$1"
}

# The kubelet sets these for the whole machine, or exits. It is shown plain files that hold them already.
shield_kernel_settings() {
    local setting file
    mount --bind /proc/sys /proc/sys
    mount --bind /proc/sys/net /proc/sys/net # these belong to our own network
    mount -o remount,bind,ro /proc/sys
    [ ! -w /proc/sys/vm/overcommit_memory ] || { echo "/proc/sys is still writable" >&2 && return 1; }
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        file=$(mktemp /run/setting.XXXXXX)
        echo "${setting#*=}" >"$file"
        mount --bind "$file" "/proc/sys/${setting%=*}"
    done
}

furnish_node() {
    echo node1 >/proc/sys/kernel/hostname
    umount --recursive /sys/fs/cgroup # or the kubelet would find the machine's own in its list of mounts
    mount -t sysfs -o ro sysfs /sys
    furnish
    mount --bind lib /var/lib
    mount --bind pod-logs /var/log
    [ ! -e /etc/resolv.conf ] || mount --bind /dev/null /etc/resolv.conf
    shield_kernel_settings
}

start_api() {
    etcd --data-dir /run/etcd --listen-peer-urls http://127.0.0.1:2380 \
        --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 >log/etcd 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port 443 --advertise-address "$node_address" \
        --tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens.csv --authorization-mode RBAC \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
        --service-account-issuer cluster.test --service-cluster-ip-range "$service_range" --allow-privileged \
        --enable-priority-and-fairness=false \
        --kubelet-preferred-address-types InternalIP --kubelet-certificate-authority tls.crt \
        --kubelet-client-certificate tls.crt --kubelet-client-key tls.key >log/api 2>&1 &
}

start_runtime() {
    local image
    docker-registry serve registry.yaml >log/registry 2>&1 &
    containerd --config containerd.toml >log/containerd 2>&1 &
    await test -S containerd.sock
    for image in images/*.image; do
        ctr --address "$home/containerd.sock" --namespace k8s.io images import "$image"
    done
}

start_controllers() {
    local common=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0)
    kube-controller-manager "${common[@]}" --root-ca-file tls.crt --service-account-private-key-file accounts.key \
        --flex-volume-plugin-dir volume-plugins >log/controllers 2>&1 &
    kube-scheduler "${common[@]}" >log/scheduler 2>&1 &
    # It comes back, as under systemd, after a test has killed it.
    while true; do
        kubelet --config "$home/kubelet.yaml" --kubeconfig kubeconfig --node-ip "$node_address" || sleep 1
    done >log/kubelet 2>&1 &
}

takes_pods() {
    local node
    api_get /api/v1/namespaces/default/serviceaccounts/default && node=$(api_get /api/v1/nodes/node1) &&
        [[ $node = *KubeletReady* && $node != *'"taints"'* ]]
}

run_node() {
    [ $$ = 1 ] || { echo "${0##*/}: --in-namespaces is for its own use" >&2 && exit 2; }
    cd "$home" || exit
    trap 'touch failed' EXIT
    export GOGC=400 # more memory for less work
    furnish_node
    start_api
    start_runtime
    await api_get /readyz
    start_controllers
    await takes_pods
    touch ready
    wait
}
