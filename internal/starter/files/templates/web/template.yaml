apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: web
spec:
  kustomizations:
    - name: app
      path: ./app
      namespace:
        default: web
        create: true
      # The manifests use these as ${replicas} and ${tag}. A cluster may set them.
      substitutions:
        - name: replicas
          default: 1
        - name: tag
          default: 1.29-alpine
