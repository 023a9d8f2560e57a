apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: production
spec:
  # Production takes only released artifacts.
  oci:
    registry: registry.example
    repository: shop/fleet
    tag_strategy: manual
    tag: v1.8.0
  kubernetes_version: 1.34
  values:
    domain: shop.example
  templates:
    - name: platform
    - name: postgres
      values:
        storage: 100Gi
      kustomizations:
        backup:
          enabled: true
    - name: web
      values:
        replicas: 4
      scheduling:
        node_selector:
          pool: web
        resources:
          requests: {cpu: 250m, memory: 256Mi}
