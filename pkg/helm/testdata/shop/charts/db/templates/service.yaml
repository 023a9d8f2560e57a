apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
  labels:
    {{- include "parts.labels" . | nindent 4 }}
    region: {{ .Values.global.region }}
  annotations:
    template: {{ .Template.Name }} in {{ .Template.BasePath }}
spec:
  clusterIP: None
  ports: [{port: {{ .Values.service.port }}}]
