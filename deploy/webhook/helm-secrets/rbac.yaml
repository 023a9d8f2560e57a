apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keelson-webhook-helm-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
---
# To grant less, replace this with a RoleBinding in each namespace that has releases.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelson-webhook-helm-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keelson-webhook-helm-secrets
subjects:
  - kind: ServiceAccount
    name: keelson-webhook
    namespace: keelson-system
