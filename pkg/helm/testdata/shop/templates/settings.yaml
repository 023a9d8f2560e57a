# A document with only a comment.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  annotations: {}
data:
  greeting: {{ tpl .Values.greeting . | quote }}
  settings: {{ toJson .Values.settings | quote }}
  mode: {{ printf "%v (%T)" .Values.mode .Values.mode }}
  bytes: {{ .Values.bytes | quote }}
  absent: "{{ .Values.absent }}"
  owner: {{ include "parts.owner" . }}
  database: "{{ (.Values.database).port }}"
  release: {{ .Release.Service }} {{ .Release.Revision }} {{ .Release.IsInstall }}
  kubernetes: "{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.APIVersions.Has "absent.example.com/v1" }}"
  {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
{{- if (deepCopy $).Capabilities.APIVersions.Has "shop.example.com/v1/Order" }}
---
{{- /* The break after the dashes is trimmed away, which Helm forgives. */ -}}
apiVersion: shop.example.com/v1
kind: Order
metadata:
  name: {{ .Release.Name }}
spec:
  count: 1
{{- end }}
