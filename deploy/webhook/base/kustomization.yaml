# Needs the Secret keelson-webhook-tls and a caBundle. ../cert-manager adds both.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - registration.yaml
