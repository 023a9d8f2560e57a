apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: fleet
spec:
  # A cluster gets the templates that it lists.
  dialect: opt-in
  # Flux puts each kustomization's objects into its namespace.
  target_namespace: true
