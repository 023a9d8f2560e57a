apiVersion: kustodian.io/v1
kind: Project
metadata: {name: settings}
spec: {dialect: opt-in, target_namespace: true, path_prefix: deploy/fleet}
