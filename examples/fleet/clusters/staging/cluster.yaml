apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: staging
spec:
  git: {}
  kubernetes_version: 1.35
  values:
    domain: staging.shop.example
  templates:
    - name: platform
    - name: postgres
      values:
        storage: 10Gi
    - name: web
      values:
        replicas: 2
