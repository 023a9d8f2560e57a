apiVersion: v1
kind: Namespace
metadata:
  name: keelson-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
