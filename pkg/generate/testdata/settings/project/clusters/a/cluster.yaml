apiVersion: kustodian.io/v1
kind: Cluster
metadata: {name: a}
spec:
  oci: {registry: registry.example, repository: acme/fleet}
  interval: 20m
  decryption: {secret_ref: sops-age}
  substitute_from: [{kind: Secret, name: cluster}]
  components: [/components/tls]
  templates:
    - name: web
      values: {a: yes, b: off, c: n, d: 1_000, e: 0b11}
      images: [{name: web, new_tag: 1.20}]
      kustomizations:
        app: {interval: 1h, suspend: true, force: true}
