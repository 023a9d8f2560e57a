apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    # Deleting a Namespace deletes the claims in it.
    kustomize.toolkit.fluxcd.io/prune: disabled
