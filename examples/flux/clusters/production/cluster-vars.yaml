apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster
  namespace: flux-system
data:
  domain: shop.example.com
  uploads_size: 50Gi
