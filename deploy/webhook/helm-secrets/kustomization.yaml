# Lets the webhook read Helm's release records. RBAC cannot tell those from other Secrets.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target:
      kind: Deployment
      name: keelson-webhook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --read-helm-secrets
