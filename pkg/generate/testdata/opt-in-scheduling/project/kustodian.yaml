apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: opt-in-scheduling
