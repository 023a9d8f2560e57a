apiVersion: kustodian.io/v1
kind: NodeList
metadata:
  cluster: staging
spec:
  nodes:
    - {name: staging-1, profile: database}
    - {name: staging-2}
