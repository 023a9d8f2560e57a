apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster
  namespace: flux-system
data:
  domain: staging.shop.example.com
  uploads_size: 1Gi
