apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: opt-out-enablement
spec:
  flux_namespace: never-read
  oci_repository: never-read
