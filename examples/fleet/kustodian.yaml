apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: shop
spec:
  dialect: opt-in
  target_namespace: true
