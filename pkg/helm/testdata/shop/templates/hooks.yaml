{{- range $name, $events := dict "before" "pre-install, pre-upgrade" "test" "test" "odd" "pre-install,crd-install" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
{{- end }}
