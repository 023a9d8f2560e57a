apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - web.yaml
  - uploads.yaml
configMapGenerator:
  - name: web
    literals:
      - PUBLIC_URL=https://${domain}
