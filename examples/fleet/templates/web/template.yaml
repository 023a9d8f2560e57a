apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: web
spec:
  kustomizations:
    - name: app
      path: ./app
      namespace:
        default: shop
      depends_on: [platform/base, postgres/server]
      # It holds no data, so all of it may go.
      preservation:
        mode: none
      substitutions:
        - name: domain
        - name: replicas
          default: 1
        - name: tag
          default: v2.4.0
