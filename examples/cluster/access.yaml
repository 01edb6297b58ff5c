# What job.yaml needs once: two namespaces, and the least that picket must be allowed in them.
#
# The runners, their key and their stores are in `picket`. The trials' Pods are in `picket-trials`, which holds nothing
# else, since whoever may create a Pod in a namespace can read its Secrets and volumes.
apiVersion: v1
kind: Namespace
metadata:
  name: picket
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: v1
kind: Namespace
metadata:
  name: picket-trials
  # A trial's Pod needs SYS_ADMIN to build the sandbox in it. Give these Pods nodes that run nothing else.
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: picket}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: run-trials, namespace: picket-trials}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  # Optional: a second wall, where the cluster enforces it.
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: run-trials, namespace: picket-trials}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-trials}
subjects:
  - {kind: ServiceAccount, name: runner, namespace: picket}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: merger, namespace: picket}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: await-shards, namespace: picket}
rules:
  - {apiGroups: [batch], resources: [jobs], resourceNames: [shards], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: await-shards, namespace: picket}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: await-shards}
subjects:
  - {kind: ServiceAccount, name: merger, namespace: picket}
