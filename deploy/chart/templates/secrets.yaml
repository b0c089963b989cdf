{{- if not .Values.existingSecret }}
{{- $_ := required "set secrets.DATABASE_URL, or existingSecret" .Values.secrets.DATABASE_URL }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "inquiro.name" . }}
  labels: {{- include "inquiro.labels" . | nindent 4 }}
data:
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ $value | toString | b64enc | quote }}
  {{- end }}
{{- end }}
{{- range $key := list "firstKey" "operatorKey" }}
{{- if not (get $.Values $key).existingSecret }}
{{- $name := include (printf "inquiro.%sSecret" $key) $ }}
{{- $earlier := lookup "v1" "Secret" $.Release.Namespace $name }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "inquiro.labels" $ | nindent 4 }}
  annotations:
    # The database outlives the release, and knows only this key.
    helm.sh/resource-policy: keep
data:
  key: {{ dig "data" "key" (printf "inq_%s" (randAlphaNum 48) | b64enc) $earlier | quote }}
{{- end }}
{{- end }}
