apiVersion: v1
kind: Service
metadata:
  name: {{ include "inquiro.name" . }}
  labels: {{- include "inquiro.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
  selector:
    {{- include "inquiro.labels" . | nindent 4 }}
    app.kubernetes.io/component: api
