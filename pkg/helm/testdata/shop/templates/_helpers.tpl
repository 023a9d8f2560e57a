{{- define "parts.owner" }}the chart{{ end }}
