# Checks a fleet in eight parts. The Job is complete only if every part passes,
# and each pod's log has its findings. Set the image, REPOSITORY and REVISION.
apiVersion: batch/v1
kind: Job
metadata:
  name: keelson-check
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # Findings (1) and wrong usage (2) would only repeat; they fail their part and leave the others running.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes:
          containerName: check
          operator: In
          values: [1, 2]
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: check
          image: localhost/keelson:dev
          env:
            - name: REPOSITORY
              value: https://git.example.com/fleet.git
            # A commit, not a branch: all parts must see the same files.
            - name: REVISION
              value: 0123456789abcdef0123456789abcdef01234567
            - name: SHARDS # as many as completions
              value: "8"
          command:
            - sh
            - -ec
            # Kubernetes counts from 0, and shards from 1.
            - |
              git init --quiet /tmp/fleet
              cd /tmp/fleet
              git fetch --quiet --depth 1 -- "$REPOSITORY" "$REVISION"
              git checkout --quiet FETCH_HEAD
              exec keelson check --shard "$((JOB_COMPLETION_INDEX + 1))/$SHARDS"
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: scratch
          emptyDir: {}
