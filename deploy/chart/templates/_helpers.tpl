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

{{- /* A role's resources, with a memory limit that holds all the parsers that its CPU limit lets it run. */}}
{{- define "inquiro.resources" -}}
{{- $resources := deepCopy (.resources | default dict) }}
{{- $limits := $resources.limits | default dict }}
{{- if not $limits.memory }}
{{- $cpu := $limits.cpu | required "set resources.limits.cpu or .memory: with no CPU limit, a node runs a 2 GiB parser for each core of its host" | toString }}
{{- $cores := divf (trimSuffix "m" $cpu) (hasSuffix "m" $cpu | ternary 1000 1) | floor }}
{{- $_ := set $limits "memory" (printf "%dMi" (add (mul (max 2 $cores) 2048) .memoryBesideParsersMiB)) }}
{{- end }}
{{- toJson $resources }}
{{- end }}
