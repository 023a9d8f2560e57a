apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: postgres
spec:
  versions:
    - name: postgres_tag
      default: "17.6"
  requirements:
    - type: nodeLabel
      key: disk
      value: ssd
  kustomizations:
    # The default policy keeps the claim if a cluster ever disables this.
    - name: server
      path: ./server
      namespace:
        default: shop
      depends_on: [platform/base]
      substitutions:
        - name: storage
          default: 1Gi
    - name: backup
      path: ./backup
      enabled: false
      namespace:
        default: shop
      depends_on: [server]
      # The claim is bound only when the first job runs.
      wait: false
      substitutions:
        - name: backup_hour
          default: 3
