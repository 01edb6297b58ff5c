# One run in four shards, each a runner that gives every trial a Pod, and then the merge. Kubernetes 1.29 or later.
# Change the two images, the settings and the size of the volume. Then:
#
#   kubectl apply --filename access.yaml
#   kubectl create secret generic model-keys --namespace picket --from-env-file keys.env    # ANTHROPIC_API_KEY=...
#   kubectl apply --filename job.yaml
#   kubectl logs --namespace picket --follow job/merge
#
# To resume a run whose shards gave up, delete both Jobs and apply this again. For a new run, also change RUN.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: picket}
data:
  RUN: first
  MODEL: anthropic/NAME
  PICKET_KUBE_NAMESPACE: picket-trials
  PICKET_KUBE_IMAGE: busybox:1.37
---
# One runner at a time opens each store, and the merge comes after. The file system must have working locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stores, namespace: picket}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards, namespace: picket}
spec:
  completionMode: Indexed
  completions: 4 # also in the command below
  parallelism: 4
  backoffLimitPerIndex: 5
  podReplacementPolicy: Failed # never two runners on one store
  podFailurePolicy:
    rules:
      # An eviction or a lost node costs no try.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # Bad input is not mended by trying again.
      - action: FailIndex
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      serviceAccountName: runner
      restartPolicy: Never
      containers:
        - name: runner
          image: registry.example.test/picket-runner:1
          command:
            - bash
            - -c
            - >-
              shard=$((JOB_COMPLETION_INDEX + 1)) && mkdir -p "/stores/$RUN" &&
              exec picket run /suite --model "$MODEL" --sandbox kubernetes --jobs 16
              --name "$RUN" --shard "$shard/4" --resume --db "/stores/$RUN/shard-$shard.db"
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: model-keys}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
          volumeMounts:
            - {name: stores, mountPath: /stores}
      volumes:
        - name: stores
          persistentVolumeClaim: {claimName: stores}
---
apiVersion: batch/v1
kind: Job
metadata: {name: merge, namespace: picket}
spec:
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: merger
      restartPolicy: Never
      containers:
        - name: merger
          image: registry.example.test/picket-runner:1
          command:
            - bash
            - -c
            # Also after a failure, so that the merge names what is missing. The API ends a watch now and then.
            - |
              until grep -qwE 'Complete|Failed' < <(
                kubectl get job shards --watch --output 'jsonpath={.status.conditions[*].type}{"\n"}'
              ); do sleep 10; done
              exec merge.sh /stores "$RUN"
          envFrom:
            - configMapRef: {name: settings}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          volumeMounts:
            - {name: stores, mountPath: /stores}
      volumes:
        - name: stores
          persistentVolumeClaim: {claimName: stores}
