apiVersion: kustodian.io/v1
kind: NodeList
metadata:
  cluster: dev
spec:
  nodes:
    - {name: dev-1, profile: database}
