{{- range $role := list "api" "worker" }}
{{- $own := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "inquiro.name" $ }}-{{ $role }}
  labels: {{- include "inquiro.labels" $ | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "inquiro.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "inquiro.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        checksum/settings: {{ list $.Values.secrets $.Values.config | toJson | sha256sum }}
    spec:
      automountServiceAccountToken: false
      # Otherwise a service named inquiro adds variables such as INQUIRO_PORT, which are refused as unknown settings.
      enableServiceLinks: false
      # On SIGTERM a node hands its jobs over and ends within seconds.
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $own.nodeSelector }}
      tolerations: {{ toJson $own.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: inquiro
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve, --role, {{ $role }}, --listen, "0.0.0.0:8080", --first-key, first-key/key, --operator-key, operator-key/key]
          ports:
            - {name: http, containerPort: 8080}
          env:
            {{- range $name, $value := $.Values.settings }}
            {{- /* Through JSON, since a large number would otherwise be written with an exponent. */}}
            - {name: {{ $name | quote }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ $.Values.existingSecret | default (include "inquiro.name" $) }}}
          # The first start of a release may have migrations to run.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # A restart does not mend a database that is down, so only readiness looks at it.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 6
          {{- if eq $role "api" }}
          lifecycle:
            # Requests keep coming until the pod has left the service's endpoints.
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{ include "inquiro.resources" $own }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/lib/inquiro}
            - {name: first-key, mountPath: /var/lib/inquiro/first-key, readOnly: true}
            - {name: operator-key, mountPath: /var/lib/inquiro/operator-key, readOnly: true}
            - {name: config, mountPath: /var/lib/inquiro/inquiro.toml, subPath: inquiro.toml, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: {{ include "inquiro.name" $ }}}
        - name: operator-key
          secret: {secretName: {{ include "inquiro.operatorKeySecret" $ }}}
        - name: first-key
          secret: {secretName: {{ include "inquiro.firstKeySecret" $ }}}
{{- end }}
