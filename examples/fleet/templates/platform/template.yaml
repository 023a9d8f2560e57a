apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: platform
spec:
  kustomizations:
    # What the database and the web app both need first.
    - name: base
      path: ./base
      namespace:
        default: shop
