image:
  # Build it from deploy/Dockerfile, and push it where your cluster can pull it.
  repository: inquiro
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Variables that are not secret, such as INQUIRO_MODEL. See docs/settings.md.
settings: {}

# The text of inquiro.toml, for what variables cannot say, such as [prices].
config: ""

# DATABASE_URL, which is required, and providers' keys. The chart puts them in a Secret.
secrets: {}
# Or name a Secret of your own that holds them.
existingSecret: ""

firstKey:
  # A Secret whose `key` becomes the first API key. Default: one is made at installation.
  # Give your own where the chart is rendered without a cluster, or each rendering makes another.
  existingSecret: ""

operatorKey:
  # The same for the key that reads /metrics.
  existingSecret: ""

# Any node parses documents, one for each whole core of limits.cpu and at least two at once, and each may take 2 GiB.
# So the memory limit is 2 GiB for each parser, and memoryBesideParsersMiB. Set limits.memory to choose your own.
# Beside the parsers are uploads in flight, scripts, encoders and vectors: see "Sizing" in docs/operations.md.
api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 2}
  memoryBesideParsersMiB: 2048
  nodeSelector: {}
  tolerations: []

worker:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {cpu: 2}
  memoryBesideParsersMiB: 3072
  nodeSelector: {}
  tolerations: []

service:
  type: ClusterIP
  port: 80

# Has the Prometheus Operator scrape every pod, with the operator's key.
podMonitor:
  enabled: false
