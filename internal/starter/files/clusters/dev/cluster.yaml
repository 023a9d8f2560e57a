apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: dev
spec:
  # Deploy from this repository: flux bootstrap ... --path=generated/dev
  git: {}
  templates:
    - name: web
      values:
        replicas: 2
