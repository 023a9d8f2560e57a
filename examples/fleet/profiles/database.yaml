apiVersion: kustodian.io/v1
kind: NodeProfile
metadata:
  name: database
spec:
  labels:
    disk: ssd
