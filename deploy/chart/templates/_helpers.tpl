{{- define "inquiro.name" -}}
{{- if contains "inquiro" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-inquiro{{ end -}}
{{- end }}

{{- define "inquiro.labels" -}}
app.kubernetes.io/name: inquiro
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "inquiro.firstKeySecret" -}}
{{ .Values.firstKey.existingSecret | default (printf "%s-first-key" (include "inquiro.name" .)) }}
{{- end }}

{{- define "inquiro.operatorKeySecret" -}}
{{ .Values.operatorKey.existingSecret | default (printf "%s-operator-key" (include "inquiro.name" .)) }}
{{- end }}
