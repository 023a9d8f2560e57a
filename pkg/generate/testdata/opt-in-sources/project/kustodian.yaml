apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: opt-in-sources
spec:
  defaults:
    flux_namespace: gitops
    oci_repository_name: fleet
    oci_registry_secret_name: fleet-pull
    flux_reconciliation_interval: 30m
    flux_reconciliation_timeout: 8m
    flux_reconciliation_retry_interval: 2m
  template_sources:
    - name: by-git
      ttl: 6h
      git: {url: "https://git.example/acme/templates.git", ref: {tag: v1.0.0}, path: templates}
    - name: by-commit
      git: {url: "https://git.example/acme/templates.git", ref: {commit: 0a1b2c3}}
    - name: by-http
      http: {url: "https://files.example/templates.tar.gz", checksum: "sha256:00", headers: {Accept: application/gzip}}
    - name: by-oci
      oci: {registry: registry.example, repository: acme/templates, tag: v1, digest: "sha256:00"}
