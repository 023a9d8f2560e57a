apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: dev
spec:
  git: {}
  kubernetes_version: 1.35
  interval: 1m
  values:
    domain: dev.shop.example
  templates:
    - name: platform
    - name: postgres
    - name: web
      values:
        tag: v2.5.0-rc.1
