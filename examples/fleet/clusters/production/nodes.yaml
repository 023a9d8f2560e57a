apiVersion: kustodian.io/v1
kind: NodeList
metadata:
  cluster: production
spec:
  nodes:
    - {name: data-1, profile: database}
    - {name: web-1, labels: {pool: web}}
    - {name: web-2, labels: {pool: web}}
