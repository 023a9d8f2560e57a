apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: parts, version: 1.0.0}
  - name: db
    version: 2.0.0
    condition: db.enabled
    import-values: [{child: service, parent: database}]
  - {name: db, version: 2.0.0, alias: cache, condition: cache.enabled}
