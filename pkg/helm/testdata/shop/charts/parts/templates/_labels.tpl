{{- define "parts.labels" -}}
app: {{ .Release.Name }}-{{ .Chart.Name }}
chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}
{{- define "parts.owner" }}the library{{ end }}
