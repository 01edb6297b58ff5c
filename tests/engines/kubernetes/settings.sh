# shellcheck shell=bash disable=SC2034,SC2154 # with-kubernetes.sh sets $home, and node.sh reads the addresses
# The files that the test cluster starts from, and its network.

# These addresses are reserved for documentation, and exist only in the cluster's own network namespace.
subnet=198.51.100
node_address=$subnet.1
service_range=$subnet.240/28
api_address=$subnet.241 # the first of that range, where Pods look for the API

# The node holds the API's address itself, so Pods reach it with no kube-proxy.
lay_network() {
    ip link set lo up
    ip link add pods address 02:00:00:00:00:01 type bridge
    ip address add "$node_address/24" dev pods
    ip address add "$api_address/24" dev pods
    ip link set pods up
}

# NAME COMMAND_AS_JSON: busybox, as `docker save` writes it.
write_image() {
    local digest
    digest=$(sha256sum <"$home/images/layer.tar" | cut -d' ' -f1)
    cat >"$home/images/config.json" <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux", "config": {"Env": ["PATH=/bin"], "Cmd": $2},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}}
END
    echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"local.test/$1:1\"], \"Layers\": [\"layer.tar\"]}]" \
        >"$home/images/manifest.json"
    tar -C "$home/images" -cf "$home/images/$1.image" manifest.json config.json layer.tar
}

write_images() {
    local root=$home/images/root
    mkdir -p "$root"/{bin,tmp}
    chmod 1777 "$root/tmp"
    cp /bin/busybox "$root/bin"
    "$root/bin/busybox" --install "$root/bin"
    tar -C "$root" -cf "$home/images/layer.tar" .
    write_image pause '["/bin/sleep", "2147483647"]'
    write_image busybox '["/bin/sh"]'
}

# One self-signed certificate serves the API server and the kubelet, and each checks the other's.
write_credentials() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 7 -subj /CN=cluster.test \
        -addext "subjectAltName=IP:127.0.0.1,IP:$node_address,IP:$api_address" \
        -keyout "$home/tls.key" -out "$home/tls.crt" 2>/dev/null
    openssl ecparam -name prime256v1 -genkey -noout -out "$home/accounts.key"
    local token
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >"$home/tokens.csv"
    cat >"$home/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: test
clusters:
  - name: test
    cluster: {server: "https://127.0.0.1:443", certificate-authority: $home/tls.crt}
users:
  - name: admin
    user: {token: "$token"}
contexts:
  - name: test
    context: {cluster: test, user: admin}
END
}

# FOLDER [MORE_PLUGINS]. With no gateway, a Pod reaches only this subnet. As on many clusters, a NetworkPolicy is
# accepted and not enforced.
write_pod_network() {
    mkdir "$home/$1"
    cat >"$home/$1/pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "ipam": {"type": "host-local",
 "subnet": "$subnet.0/24", "rangeStart": "$subnet.2", "rangeEnd": "$subnet.239"}}${2:-}]}
END
}

write_runtime_settings() {
    cat >"$home/containerd.toml" <<END
version = 2
root = "/run/containerd-root" # in memory, which spares each Pod its waits for the disk
debug.level = "warn"
grpc.address = "$home/containerd.sock"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "local.test/pause:1"
restrict_oom_score_adj = true # a negative score needs CAP_SYS_RESOURCE
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "$home/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.one-port]
runtime_type = "io.containerd.runc.v2"
cni_conf_dir = "$home/cni-one-port"
END
    write_pod_network cni
    # A Pod of this handler has one port to spare, in its own network, so it cannot both listen and call.
    write_pod_network cni-one-port ', {"type": "tuning", "sysctl": {"net.ipv4.ip_local_port_range": "40000 40000"}}'
    cat >"$home/registry.yaml" <<END
version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: $home/registry}}
http: {addr: "127.0.0.1:5000"}
END
}

write_kubelet_settings() {
    cat >"$home/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$home/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
featureGates: {InPlacePodVerticalScaling: false} # or it panics for want of those cgroups
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
address: $node_address
tlsCertFile: $home/tls.crt
tlsPrivateKeyFile: $home/tls.key
authentication: {x509: {clientCAFile: $home/tls.crt}}
authorization: {mode: AlwaysAllow}
volumePluginDir: $home/volume-plugins
eventRecordQPS: 1 # they would be most of the API's work
eventBurst: 1
imageGCHighThresholdPercent: 100 # an imported image could not be pulled again
evictionHard: {memory.available: 100Mi}
END
}

write_settings() {
    mkdir "$home"/{lib,log,pod-logs}
    write_images
    write_credentials
    write_runtime_settings
    write_kubelet_settings
}
