apiVersion: kustodian.io/v1
kind: Template
metadata: {name: web}
spec:
  kustomizations:
    - name: app
      path: ./app
      namespace: {default: web, create: true}
      preservation: {mode: none}
      interval: 5m
      service_account_name: web
      substitute_from: [{kind: ConfigMap, name: shared, optional: true}]
      images: [{name: web, new_tag: "1"}, {name: proxy, new_name: registry.example/proxy}]
      substitutions: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: "on", default: 1:30}]
      patches:
        - patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]'
          target: {kind: Deployment, label_selector: app=web}
      health_check_exprs: [{api_version: db.example/v1, kind: Store, current: status.ready, in_progress: status.busy}]
