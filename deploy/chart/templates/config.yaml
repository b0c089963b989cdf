apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "inquiro.name" . }}
  labels: {{- include "inquiro.labels" . | nindent 4 }}
data:
  inquiro.toml: {{ .Values.config | quote }}
